#include "troupe/kafka/partition_reader.hpp"

#include "troupe/core/backoff.hpp"
#include "troupe/core/request_context.hpp"

namespace troupe::kafka_driver {
namespace {

constexpr metric_definition records_metric{metric_kind::counter, "troupe_kafka_records_total",
                                           "Attempts at consumed records, by how they ended."};
/// A handler that never waits must not keep its loop.
constexpr duration longest_turn = std::chrono::microseconds{500};

kafka_record record_of(const rd_kafka_message_t& message) {
  const auto text = [](const void* bytes, std::size_t size) {
    return bytes != nullptr ? std::optional{std::string{static_cast<const char*>(bytes), size}}
                            : std::nullopt;
  };
  const std::chrono::milliseconds time{rd_kafka_message_timestamp(&message, nullptr)};
  kafka_record made{.topic = rd_kafka_topic_name(message.rkt),
                    .key = text(message.key, message.key_len),
                    .value = text(message.payload, message.len),
                    .partition = message.partition,
                    .offset = message.offset,
                    .time = timestamp{time}};
  rd_kafka_headers_t* headers = nullptr;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  if (rd_kafka_message_headers(&message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
    while (rd_kafka_header_get_all(headers, made.headers.size(), &name, &value, &size) ==
           RD_KAFKA_RESP_ERR_NO_ERROR)
      made.headers.emplace_back(name, text(value, size).value_or(""));
  return made;
}

trace_context producers_trace(const kafka_record& record) {
  for (const auto& [name, value] : record.headers)
    if (name == "traceparent")
      return trace_context::parse(value).value_or(trace_context{});
  return {};
}

} // namespace

partition_reader::partition_reader(const consumption& shared, rd_kafka_t& from,
                                   const rd_kafka_topic_partition_t& which)
    : shared_(shared), queue_([&] {
        owned<rd_kafka_queue_t> own{
            rd_kafka_queue_get_partition(&from, which.topic, which.partition)};
        if (!own)
          throw internal(fmt::format("librdkafka has no queue for a partition of {}", which.topic));
        rd_kafka_queue_forward(own.get(), nullptr);
        return own;
      }()),
      handled_(shared.producer->meter().cell(records_metric, {"outcome", "handled"})),
      failed_(shared.producer->meter().cell(records_metric, {"outcome", "failed"})),
      buried_(shared.producer->meter().cell(records_metric, {"outcome", "dead_letter"})) {}

task<> partition_reader::run() {
  auto& home = loop::here();
  for (auto turn_began = home.now(); !stopping_;) {
    if (home.now() - turn_began > longest_turn) {
      co_await sleep(duration{});
      turn_began = home.now();
    } else if (const auto event = queue_.poll(); !event) {
      co_await queue_.changed().wait();
    } else if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_FETCH) {
      on_error(*event);
    } else if (const auto& message = *rd_kafka_event_message_next(event.get());
               co_await settle(record_of(message))) {
      // This fails only if the partition has been lost, and then the record comes again elsewhere.
      rd_kafka_offset_store(message.rkt, message.partition, message.offset);
    }
  }
}

void partition_reader::stop() {
  stopping_ = true;
  queue_.changed().notify();
}

task<bool> partition_reader::settle(const kafka_record& record) {
  const auto& options = shared_.options;
  std::string cause;
  backoff delays;
  for (int failures = 0; !stopping_;) {
    const bool gives_up = !options.dead_letter.empty() && failures >= options.attempts;
    try {
      co_await (gives_up ? bury(record, cause) : attempt(record));
      (gives_up ? buried_ : handled_)->add(1);
      co_return true;
    } catch (...) {
      if (stopping_ && is_cancellation(std::current_exception()))
        break;
      const auto text = to_error(std::current_exception()).message();
      log().error({{"event", "record_failed"},
                   {"topic", record.topic},
                   {"partition", record.partition},
                   {"offset", record.offset}},
                  "{} failed: {}", gives_up ? "the dead letter" : "the handler of a record", text);
      if (!gives_up) {
        cause = text;
        failed_->add(1);
      }
    }
    if (++failures != options.attempts || options.dead_letter.empty())
      co_await queue_.changed().until([this] { return stopping_; },
                                      loop::here().now() + delays.failed(loop::here()));
  }
  co_return false;
}

task<> partition_reader::attempt(const kafka_record& record) const {
  auto& trace = request_context::writable()->trace;
  trace = producers_trace(record);
  trace.source = shared_.producer->outputs().spans.get();
  span step{trace, "process", span_kind::consumer};
  step.set("messaging.system", "kafka").set("messaging.destination.name", record.topic);
  trace = step.context();
  co_await shared_.handler(record);
}

task<> partition_reader::bury(kafka_record record, std::string cause) const {
  constexpr std::size_t longest_cause = 1000;
  record.headers.insert(record.headers.end(),
                        {{"troupe-topic", std::exchange(record.topic, shared_.options.dead_letter)},
                         {"troupe-partition", std::to_string(record.partition)},
                         {"troupe-offset", std::to_string(record.offset)},
                         {"troupe-error", cause.substr(0, longest_cause)}});
  co_await shared_.producer->produce(std::move(record));
}

void partition_reader::on_error(rd_kafka_event_t& event) const {
  const auto code = rd_kafka_event_error(&event);
  const auto* text = rd_kafka_event_error_string(&event);
  if (code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
      code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED || code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
    throw internal(std::string{"a record cannot be read: "} + text);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    log().warn("a partition cannot be read for now: {}", text);
}

} // namespace troupe::kafka_driver
