#include "troupe/kafka/library.hpp"

#include "troupe/core/handoff.hpp"

namespace troupe::kafka_driver {

client::client(rd_kafka_type_t type, owned<rd_kafka_conf_t> config, logger log,
               event_handler on_event)
    : log_(std::move(log)), on_event_(std::move(on_event)) {
  rd_kafka_conf_set_opaque(config.get(), this);
  rd_kafka_conf_set_log_cb(
      config.get(), [](const rd_kafka_t* from, int severity, const char* area, const char* text) {
        // Each failure to connect has a line, and the properties of both kinds of client are set.
        const bool is_routine = severity > 4 || std::string_view{area} == "FAIL" ||
                                std::string_view{area} == "CONFWARN";
        static_cast<const client*>(rd_kafka_opaque(from))
            ->log_.log(is_routine ? log_level::debug : log_level::warn, {}, "{}", text);
      });
  if (on_event_)
    rd_kafka_conf_set_background_event_cb(
        config.get(), [](rd_kafka_t*, rd_kafka_event_t* event, void* self) {
          static_cast<const client*>(self)->on_event_(*owned<rd_kafka_event_t>{event});
        });
  char why[512];
  handle_ = rd_kafka_new(type, config.get(), why, sizeof why);
  if (handle_ == nullptr)
    throw invalid(why);
  std::ignore = config.release();
  if (on_event_)
    rd_kafka_queue_forward(owned<rd_kafka_queue_t>{rd_kafka_queue_get_main(handle_)}.get(),
                           owned<rd_kafka_queue_t>{rd_kafka_queue_get_background(handle_)}.get());
}

client::~client() {
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

task<bool> dispose(std::shared_ptr<client> last, time_point deadline) {
  const handoff<bool> ended;
  loop::here().host().start_thread("kafka", [last = std::move(last), ended]() mutable {
    last.reset();
    ended.give(true);
  });
  co_return (co_await ended.take(deadline, condition::on_cancel::keep_waiting)).has_value();
}

} // namespace troupe::kafka_driver
