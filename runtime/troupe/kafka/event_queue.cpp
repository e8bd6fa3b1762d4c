#include "troupe/kafka/event_queue.hpp"

#include "troupe/core/loop.hpp"

namespace troupe::kafka_driver {

event_queue::event_queue(owned<rd_kafka_queue_t> queue)
    : queue_(std::move(queue)), home_(loop::here().shared_from_this()) {
  rd_kafka_queue_cb_event_enable(
      get(),
      [](rd_kafka_t*, void* opaque) {
        const auto& self = *static_cast<const event_queue*>(opaque);
        self.home_->post([changed = self.changed_] { changed->notify(); });
      },
      this);
}

// The library holds the queue's lock both here and while it calls back.
event_queue::~event_queue() {
  rd_kafka_queue_cb_event_enable(get(), nullptr, nullptr);
}

owned<rd_kafka_event_t> event_queue::poll() const {
  return owned<rd_kafka_event_t>{rd_kafka_queue_poll(get(), 0)};
}

} // namespace troupe::kafka_driver
