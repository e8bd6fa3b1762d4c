#pragma once

#include "troupe/core/component.hpp"
#include "troupe/kafka/record.hpp"

namespace troupe {

namespace kafka_driver {
class producer;
using record_handler = unique_function<task<>(const kafka_record&)>;
} // namespace kafka_driver

/// The driver for `kafka://USER:PASSWORD@HOST:9092,HOST:9092?PROPERTY=VALUE`, with librdkafka's
/// properties. Register it with `app.use<troupe::kafka>()`.
class kafka final : public component {
public:
  static constexpr std::string_view scheme = "kafka";

  static void check(const component_config& config);
  explicit kafka(const component_config& config);

  task<> connect() override;
  /// Delivers what is still on its way, and throws if it cannot.
  task<> disconnect() override;
  task<> ping() override;

  /// Returns once all replicas that are in sync have the record. If the caller is cancelled, it is
  /// delivered all the same.
  task<kafka_position> produce(kafka_record record);

  task<kafka_position> produce(std::string topic, std::string key, std::string value) {
    return produce({std::move(topic), std::move(key), std::move(value)});
  }

  /// The body of a Block: joins the group and calls `handler(const kafka_record&)`, which may be a
  /// coroutine, until it is cancelled. The records of one partition come one at a time and in
  /// order. A record counts as consumed only once its handler has returned.
  template <class Handler>
  task<> consume(kafka_consumer_options options, Handler handler) {
    return run_consumer(std::move(options),
                        [handler = std::move(handler)](const kafka_record& record) mutable {
                          return call_as_task(handler, record);
                        });
  }

private:
  task<> run_consumer(kafka_consumer_options options, kafka_driver::record_handler handler);

  std::shared_ptr<kafka_driver::producer> producer_;
};

} // namespace troupe
