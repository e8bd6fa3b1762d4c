#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/kafka/library.hpp"

namespace troupe::kafka_driver {

/// A queue of the library that tasks can wait on. It belongs to the loop that made it.
class event_queue {
public:
  explicit event_queue(owned<rd_kafka_queue_t> queue);
  event_queue(const event_queue&) = delete;
  event_queue& operator=(const event_queue&) = delete;
  ~event_queue();

  /// Null if there is none. Only after that is `changed` sure to be notified of the next.
  owned<rd_kafka_event_t> poll() const;

  condition& changed() const noexcept { return *changed_; }
  rd_kafka_queue_t* get() const noexcept { return queue_.get(); }

private:
  owned<rd_kafka_queue_t> queue_;
  std::shared_ptr<loop> home_;
  std::shared_ptr<condition> changed_ = std::make_shared<condition>();
};

} // namespace troupe::kafka_driver
