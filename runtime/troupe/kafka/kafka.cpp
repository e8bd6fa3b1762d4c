#include "troupe/kafka/kafka.hpp"

#include "troupe/kafka/consumer.hpp"

namespace troupe {

void kafka::check(const component_config& config) {
  kafka_driver::cluster{config}.configure({});
}

kafka::kafka(const component_config& config)
    : producer_(std::make_shared<kafka_driver::producer>(config)) {}

task<> kafka::connect() {
  return producer_->connect();
}

task<> kafka::disconnect() {
  return producer_->close();
}

task<> kafka::ping() {
  return producer_->ping();
}

task<kafka_position> kafka::produce(kafka_record record) {
  return producer_->produce(std::move(record));
}

task<> kafka::run_consumer(kafka_consumer_options options, kafka_driver::record_handler handler) {
  kafka_driver::consumer running{producer_, std::move(options), std::move(handler),
                                 fiber::of(co_await boost::asio::this_coro::executor)};
  co_await running.run();
}

} // namespace troupe
