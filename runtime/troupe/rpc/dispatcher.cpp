#include "troupe/rpc/dispatcher.hpp"

#include "troupe/core/text.hpp"
#include "troupe/net/port.hpp"

namespace troupe::rpc {
namespace {

constexpr metric_definition requests_metric{metric_kind::counter, "troupe_rpc_requests_total",
                                            "RPC calls answered, by method."};
constexpr metric_definition request_seconds{
    metric_kind::histogram, "troupe_rpc_request_duration_seconds",
    "From an RPC call's arrival to its reply.", latency_buckets};
/// The calls that wait or are suspended may hold as many bytes as so many of the largest frames.
constexpr std::size_t frames_held = 16;
constexpr std::string_view no_method = "unmatched";

} // namespace

struct dispatcher::job : visit {
  job(dispatcher& owner, std::shared_ptr<responder> from)
      : from(std::move(from)), alarm(owner.home_, [this, &owner] { owner.expire(*this); }) {}

  /// Null once it has been answered.
  std::shared_ptr<responder> from;
  std::string bytes;
  timer alarm;
  /// Null while it waits.
  fiber_ptr running;
  job_list::iterator place;
};

dispatcher::dispatcher(loop& home, std::string service, rpc::limits limits, telemetry outputs)
    : home_(home), service_(std::move(service)), owner_(home.intern(service_)), limits_(limits),
      outputs_(std::move(outputs)) {}

dispatcher::~dispatcher() {
  give_up_handlers();
}

void dispatcher::serve(const methods& table, task_group& handlers) {
  methods_ = &table;
  handlers_ = &handlers;
  // A handler may fail the unit.
  for (auto next = jobs_.begin(); next != jobs_.end() && methods_ != nullptr;) {
    auto& waiting = *next++;
    start(waiting, route(waiting));
  }
}

void dispatcher::close() {
  closed_ = true;
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    if (auto& each = *next++; !each.running) {
      answer(each, *each.from, net::service_stopping(), true);
      end(each);
    }
  }
}

void dispatcher::take(const frame& call, const std::shared_ptr<responder>& from) {
  begin(passing_, call);
  if (passing_.context.deadline <= passing_.began)
    return answer(passing_, *from, timed_out("the call's deadline had passed when it arrived"));
  if (methods_ == nullptr && closed_)
    return answer(passing_, *from, net::service_stopping(), true);
  if (methods_ == nullptr && call.find(key::elsewhere))
    return answer(passing_, *from, unavailable("the service is not ready"), true);
  const auto* handler = methods_ != nullptr ? route(passing_) : nullptr;
  if (methods_ != nullptr && (handler == nullptr || handler->plain)) {
    if (handler != nullptr)
      run_plain(passing_, *handler);
    return answer(passing_, *from, passing_.call.failure);
  }
  if (jobs_.size() >= limits_.max_requests || job_bytes_ >= frames_held * limits_.max_frame.bytes)
    return answer(passing_, *from, overloaded("overloaded: too many calls are waiting"), true);

  auto& kept = jobs_.emplace_back(*this, from);
  kept.place = std::prev(jobs_.end());
  static_cast<visit&>(kept) = std::move(passing_);
  kept.call.sent = call.kept_in(kept.bytes);
  job_bytes_ += kept.bytes.size();
  kept.alarm.set(kept.context.deadline);
  if (handler != nullptr)
    start(kept, handler);
}

void dispatcher::refuse(const frame& call, responder& from, const error& cause) {
  begin(passing_, call);
  answer(passing_, from, cause, cause.status() == 503);
}

void dispatcher::give_up_handlers() {
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    auto& each = *next++;
    if (!each.running)
      continue;
    if (const auto to = std::exchange(each.from, nullptr))
      answer(each, *to, outcome_unknown("the service stopped before the call had ended"));
    each.alarm.cancel();
    job_bytes_ -= each.bytes.size();
    const auto abandoned = std::make_shared<job_list>();
    abandoned->splice(abandoned->end(), jobs_, each.place);
    keep_forever(abandoned);
  }
}

void dispatcher::begin(visit& arrived, const frame& call) {
  arrived.call.sent = call;
  arrived.call.reply.format = call.format;
  arrived.call.reply.bytes.clear();
  arrived.call.failure.reset();
  arrived.meter = nullptr;
  arrived.began = home_.now();
  auto& context = arrived.context;
  context.trace = {};
  auto allowed = limits_.request_timeout;
  bool has_id = false;
  std::string_view trace_state;
  for (auto rest = call.metadata; !rest.empty();) {
    const auto [name, value] = next_metadata(rest);
    if (name == key::milliseconds_left) {
      if (const auto left = parse_number<std::int32_t>(value))
        allowed = std::min<duration>(allowed, std::chrono::milliseconds{*left});
    } else if (name == key::trace) {
      context.trace = trace_context::parse(value).value_or(trace_context{});
    } else if (name == key::trace_state) {
      trace_state = value;
    } else if (name == key::request_id) {
      has_id = context.id.adopt(value);
    }
  }
  context.trace.adopt_state(trace_state);
  context.deadline = after(arrived.began, allowed);
  if (!has_id)
    context.id.generate(home_.random());
}

/// Null, with the call's failure set, if there is no such method.
const methods::handler* dispatcher::route(visit& arrived) {
  const auto& sent = arrived.call.sent;
  const auto* handler = sent.service == service_ ? methods_->find(sent.method) : nullptr;
  if (handler == nullptr) {
    // In Go's words, which its clients may look for.
    const bool is_ours = sent.service == service_;
    arrived.call.failure =
        not_found(fmt::format("rpcx: can't find {} {}", is_ours ? "method" : "service",
                              (is_ours ? sent.method : sent.service).substr(0, 200)));
    return nullptr;
  }
  arrived.meter = &meter_for(sent.method);
  if (outputs_.spans != nullptr) {
    arrived.context.trace.source = outputs_.spans;
    arrived.trace =
        span{arrived.context.trace, fmt::format("{}/{}", service_, sent.method), span_kind::server};
    arrived.trace.backdate(arrived.began);
    arrived.trace.set("rpc.system", "rpcx").set("troupe.request_id", arrived.context.id.text());
    arrived.context.trace = arrived.trace.context();
  }
  return handler;
}

void dispatcher::run_plain(visit& arrived, const methods::handler& handler) {
  const request_context::entered in_request{arrived.context};
  const loop::busy_with busy{home_, {owner_, arrived.meter->label}};
  try {
    handler.plain(arrived.call);
  } catch (...) {
    note_failure(arrived, std::current_exception());
  }
}

void dispatcher::start(job& kept, const methods::handler* handler) {
  if (handler == nullptr || handler->plain) {
    if (handler != nullptr)
      run_plain(kept, *handler);
    answer(kept, *kept.from, kept.call.failure);
    end(kept);
    return;
  }
  kept.running = handlers_->add(kept.meter->label, kept.context);
  fiber_ptr{kept.running}->start(
      [handler, &kept] { return handler->coroutine(kept.call); },
      [this, &kept](const std::exception_ptr& failure) {
        if (failure && kept.running->cancel_requested() && is_cancellation(failure))
          kept.call.failure = outcome_unknown("the service stopped before the call had ended");
        else if (failure)
          note_failure(kept, failure);
        if (kept.from)
          answer(kept, *kept.from, kept.call.failure);
        end(kept);
      });
}

void dispatcher::expire(job& late) {
  const auto to = std::exchange(late.from, nullptr);
  if (late.running) {
    answer(late, *to, outcome_unknown(unanswered_code, "the call did not end by its deadline"));
    late.running->cancel();
  } else {
    answer(late, *to, timed_out("the service was not ready by the call's deadline"), true);
    end(late);
  }
}

void dispatcher::end(job& done) {
  job_bytes_ -= done.bytes.size();
  jobs_.erase(done.place);
}

void dispatcher::note_failure(visit& ended, const std::exception_ptr& failure) const {
  try {
    std::rethrow_exception(failure);
  } catch (const error& meant) {
    ended.call.failure = meant;
  } catch (...) {
    log().fault(ended.meter->label, failure);
    ended.call.failure = to_public_error(failure);
  }
}

void dispatcher::answer(visit& ended, responder& to, const std::optional<error>& failure,
                        bool unrun) {
  auto response = ended.call.sent.response();
  std::string metadata;
  if (failure) {
    response.is_error = true;
    response.metadata = metadata = metadata_of(*failure, unrun);
  } else {
    response.is_gzipped = ended.call.sent.is_gzipped;
    response.format = ended.call.reply.format;
    response.body = ended.call.reply.bytes;
    // The caller would close its connection, and fail the other calls on it.
    if (response.size() > limits_.max_frame.bytes)
      return answer(ended, to,
                    internal("the reply is larger than " + format_byte_size(limits_.max_frame)));
  }
  const int status = failure ? failure->status() : 200;
  (ended.meter != nullptr ? *ended.meter : meter_for(no_method))
      .cells.count(status, home_.now() - ended.began);
  if (status >= 500)
    ended.trace.fail("");
  ended.trace.end();
  to.respond(response);
}

dispatcher::metered& dispatcher::meter_for(std::string_view method) {
  if (const auto known = meters_.find(method); known != meters_.end())
    return known->second;
  metered made{
      home_.intern(fmt::format("RPC {}", method)),
      {outputs_.metrics, outputs_.owner, requests_metric, request_seconds, {{"method", method}}}};
  return meters_.emplace(method, std::move(made)).first->second;
}

} // namespace troupe::rpc
