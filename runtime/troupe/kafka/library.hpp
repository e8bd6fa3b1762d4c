#pragma once

#include "troupe/backend/settings.hpp"

#include <librdkafka/rdkafka.h>

namespace troupe::kafka_driver {

struct destroyer {
  void operator()(rd_kafka_conf_t* each) const noexcept { rd_kafka_conf_destroy(each); }
  void operator()(rd_kafka_error_t* each) const noexcept { rd_kafka_error_destroy(each); }
  void operator()(rd_kafka_event_t* each) const noexcept { rd_kafka_event_destroy(each); }
  void operator()(rd_kafka_queue_t* each) const noexcept { rd_kafka_queue_destroy(each); }
  void operator()(rd_kafka_topic_partition_list_t* each) const noexcept {
    rd_kafka_topic_partition_list_destroy(each);
  }
};

template <class T>
using owned = std::unique_ptr<T, destroyer>;

/// A producer or a consumer of the library, with what its threads call back into.
class client {
public:
  using event_handler = unique_function<void(rd_kafka_event_t&)>;

  /// `on_event`, if there is one, gets every event, on a thread of the library.
  client(rd_kafka_type_t type, owned<rd_kafka_conf_t> config, logger log, event_handler on_event);

  /// Blocks until the library's threads have ended, so it is for none of them, and no loop.
  ~client();

  rd_kafka_t* get() const noexcept { return handle_; }

private:
  logger log_;
  event_handler on_event_;
  rd_kafka_t* handle_ = nullptr;
};

/// Lets go of `last` on a thread of its own. Returns whether that has ended by `deadline`.
task<bool> dispose(std::shared_ptr<client> last, time_point deadline);

} // namespace troupe::kafka_driver
