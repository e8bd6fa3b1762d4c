#include "troupe/kafka/producer.hpp"

#include "troupe/backend/failures.hpp"
#include "troupe/core/offload.hpp"
#include "troupe/core/request_context.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

namespace troupe::kafka_driver {
namespace {

using namespace std::chrono_literals;

constexpr int ping_milliseconds = 1500;

std::string in_milliseconds(duration span) {
  return std::to_string(std::min<std::int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(span).count(), INT32_MAX));
}

error refused(std::string_view component, rd_kafka_resp_err_t code) {
  return internal(fmt::format("the component {} refused the record: {}", quote(component),
                              rd_kafka_err2str(code)));
}

} // namespace

void check_topic(std::string_view topic) {
  const auto in_name = [](char c) {
    return is_alphanumeric(c) || c == '.' || c == '_' || c == '-';
  };
  if (topic.empty() || topic.size() > 249 || !std::ranges::all_of(topic, in_name))
    throw std::invalid_argument{fmt::format(
        "{} is no name for a topic: use up to 249 letters, digits and . _ -", quote(topic))};
}

struct producer::shared_state {
  explicit shared_state(logger log) : log(std::move(log)), name(this->log.unit()) {}

  void on_event(rd_kafka_event_t& event) {
    if (rd_kafka_event_type(&event) == RD_KAFKA_EVENT_DR) {
      while (const auto* message = rd_kafka_event_message_next(&event))
        on_report(*message);
      return;
    }
    const auto code = rd_kafka_event_error(&event);
    const std::string text = rd_kafka_event_error_string(&event);
    const std::lock_guard lock{mutex};
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION || text.contains("certificate")) {
      verdict = last_failure = unauthorized(text);
    } else if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      down = true;
      verdict = verdict.value_or(last_failure.value_or(unreachable(text)));
    } else {
      last_failure = unreachable(text);
    }
  }

  std::optional<error> take_verdict() {
    const std::lock_guard lock{mutex};
    last_failure.reset();
    return std::exchange(verdict, std::nullopt);
  }

  void on_report(const rd_kafka_message_t& message) {
    const std::unique_ptr<delivery> report{static_cast<delivery*>(message._private)};
    const bool may_be_stored =
        rd_kafka_message_status(&message) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED;
    const bool is_late = message.err == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT ||
                         message.err == RD_KAFKA_RESP_ERR__TIMED_OUT ||
                         message.err == RD_KAFKA_RESP_ERR__PURGE_QUEUE;
    if (message.err == RD_KAFKA_RESP_ERR_NO_ERROR)
      report->outcome.give(kafka_position{message.partition, message.offset});
    else if (is_late || may_be_stored)
      // A record that waits to be sent again counts as not stored, whatever its first try did.
      report->outcome.give(backend::no_answer(name, true));
    else
      report->outcome.give(refused(name, message.err));
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && *report->is_orphan && lost++ == 0)
      log.error("a record whose caller was cancelled may not have been delivered: {}",
                rd_kafka_err2str(message.err));
    --unreported;
  }

  logger log;
  std::string name;
  std::atomic<std::size_t> unreported = 0;
  /// Failures that no caller has heard of.
  std::atomic<std::size_t> lost = 0;
  std::atomic<bool> down = true;
  std::mutex mutex;
  std::optional<error> last_failure;
  /// A failure of the whole cluster, not of one broker.
  std::optional<error> verdict;
};

producer::producer(const component_config& config)
    : cluster_(config), outputs_(config.outputs), meter_(config, "kafka"),
      max_calls_(config.max_calls.value_or(backend::default_max_calls)),
      state_(std::make_shared<shared_state>(meter_.log())) {}

std::shared_ptr<client> producer::make_client() {
  auto config = cluster_.configure(
      {{"enable.idempotence", "true"},
       {"partitioner", "murmur2_random"},
       // Callers await their records, so waiting for a fuller batch would only hold them up.
       {"linger.ms", "0"},
       {"message.timeout.ms", in_milliseconds(cluster_.timeout())},
       {"topic.metadata.propagation.max.ms",
        in_milliseconds(std::min<duration>(cluster_.timeout() / 2, 30s))},
       {"queue.buffering.max.messages",
        std::to_string(std::min<std::size_t>(max_calls_, INT32_MAX))}});
  rd_kafka_conf_set_events(config.get(), RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
  return std::make_shared<client>(
      RD_KAFKA_PRODUCER, std::move(config), meter_.log(),
      [state = state_](rd_kafka_event_t& event) { state->on_event(event); });
}

std::shared_ptr<client> producer::replace_client(std::shared_ptr<client> next) {
  const std::lock_guard lock{mutex_};
  return std::exchange(client_, std::move(next));
}

task<> producer::connect() {
  std::exception_ptr failure;
  state_->take_verdict();
  for (duration pause{}; !failure; pause = 10ms) {
    try {
      co_await sleep(pause);
      co_return co_await ping();
    } catch (const error&) {
      // A handshake may outlast a ping, so the client is kept until no broker is left to try.
      if (const auto verdict = state_->take_verdict())
        failure = std::make_exception_ptr(*verdict);
      else if (!client_)
        failure = std::current_exception();
    } catch (...) {
      failure = std::current_exception();
    }
  }
  // No `close` follows, and the destructor would block its loop.
  co_await dispose(replace_client(nullptr), loop::here().now());
  std::rethrow_exception(failure);
}

task<> producer::ping() {
  // One that can no longer vouch for the order of its records takes no more.
  if (!client_ || rd_kafka_fatal_error(client_->get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR)
    if (auto broken = replace_client(co_await offload([this] { return make_client(); })))
      co_await dispose(std::move(broken), loop::here().now());

  // The call cannot be interrupted, so the task does not wait for its thread.
  const handoff<rd_kafka_resp_err_t> answer;
  const bool began = loop::here().host().offload([asked = client_, answer]() mutable {
    const rd_kafka_metadata_t* metadata = nullptr;
    const auto code = rd_kafka_metadata(asked->get(), 0, nullptr, &metadata, ping_milliseconds);
    if (metadata != nullptr)
      rd_kafka_metadata_destroy(metadata);
    asked.reset();
    answer.give(code);
  });
  // Without a thread to ask on, the last answer stands.
  if (!began && state_->down)
    throw unreachable("too much offloaded work is waiting");
  if (!began)
    co_return;
  const auto code = (co_await answer.take()).value();
  state_->down = code != RD_KAFKA_RESP_ERR_NO_ERROR;
  const std::lock_guard lock{state_->mutex};
  if (state_->down)
    throw state_->last_failure.value_or(unreachable(rd_kafka_err2str(code)));
  state_->last_failure.reset();
}

task<> producer::close() {
  auto last = replace_client(nullptr);
  auto& state = *state_;
  try {
    // Each is reported by its own timeout at the latest.
    while (state.unreported > 0)
      co_await sleep(2ms);
  } catch (const cancelled&) { // NOLINT(bugprone-empty-catch): what is left is counted
  }
  const auto lost = state.lost + state.unreported;
  rd_kafka_purge(last->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT |
                                  RD_KAFKA_PURGE_F_NON_BLOCKING);
  if (state.down)
    meter_.log().warn({{"event", "down"}}, "is not answering at its disconnect");
  co_await dispose(std::move(last), loop::here().now() + 250ms);
  if (lost > 0)
    throw unavailable(fmt::format("{} record(s) may not have been delivered", lost));
}

task<kafka_position> producer::produce(kafka_record record) {
  if (co_await is_cancelled())
    co_await sleep_until(never);
  backend::meter::reading call{meter_, "send", span_kind::producer};
  const delivery report;
  try {
    const auto& context = request_context::current();
    call.trace().set("messaging.destination.name", record.topic);
    const auto& trace = call.trace().is_recorded() ? call.trace().context() : context.trace;
    if (trace && !std::ranges::contains(record.headers, "traceparent",
                                        &std::pair<std::string, std::string>::first))
      record.headers.emplace_back("traceparent", trace.traceparent());
    const auto deadline = std::min(after(call.began(), cluster_.timeout()), context.deadline);
    enqueue(record, report);
    auto outcome = co_await report.outcome.take(deadline);
    if (!outcome)
      throw backend::no_answer(meter_.name(), true);
    const auto position = outcome->value();
    call.end();
    co_return position;
  } catch (...) {
    *report.is_orphan = is_cancellation(std::current_exception());
    call.end(std::current_exception());
    throw;
  }
}

void producer::enqueue(const kafka_record& record, const delivery& report) {
  check_topic(record.topic);
  if (state_->down)
    throw backend::not_reached(meter_.name());
  const std::lock_guard lock{mutex_};
  if (!client_)
    throw backend::disconnected(meter_.name());
  auto* headers = record.headers.empty() ? nullptr : rd_kafka_headers_new(record.headers.size());
  for (const auto& [name, value] : record.headers)
    rd_kafka_header_add(headers, name.data(), std::ssize(name), value.data(), std::ssize(value));
  const auto bytes = [](const auto& text) {
    return text ? const_cast<char*>(text->data()) : nullptr;
  };
  const auto size = [](const auto& text) { return text ? text->size() : 0; };
  auto kept = std::make_unique<delivery>(report);
  ++state_->unreported;
  const auto code = rd_kafka_producev(
      client_->get(), RD_KAFKA_VTYPE_TOPIC, record.topic.c_str(), RD_KAFKA_VTYPE_MSGFLAGS,
      RD_KAFKA_MSG_F_COPY, RD_KAFKA_VTYPE_KEY, bytes(record.key), size(record.key),
      RD_KAFKA_VTYPE_VALUE, bytes(record.value), size(record.value), RD_KAFKA_VTYPE_HEADERS,
      headers, RD_KAFKA_VTYPE_OPAQUE, kept.get(), RD_KAFKA_VTYPE_END);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::ignore = kept.release();
    return;
  }
  --state_->unreported;
  if (headers != nullptr)
    rd_kafka_headers_destroy(headers);
  if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL)
    throw backend::too_many_calls(meter_.name());
  throw code == RD_KAFKA_RESP_ERR__FATAL ? backend::not_reached(meter_.name())
                                         : refused(meter_.name(), code);
}

} // namespace troupe::kafka_driver
