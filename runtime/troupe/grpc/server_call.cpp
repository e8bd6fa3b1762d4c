#include "troupe/grpc/server_call.hpp"

namespace troupe::grpc_driver {
namespace {

error caller_gone() {
  return {49900, "the caller has gone"};
}

error cut_off() {
  return outcome_unknown("the service stopped before the call had ended");
}

} // namespace

std::shared_ptr<server_call> server_call::make(std::shared_ptr<loop> home,
                                               ::grpc::CallbackServerContext& context,
                                               std::string path) {
  auto made = std::make_shared<server_call>(std::move(home), context, std::move(path));
  return made->self_ = made;
}

server_call::server_call(std::shared_ptr<loop> home, ::grpc::CallbackServerContext& context,
                         std::string path)
    : pump(std::move(home)), context_(context), path_(std::move(path)), began_(this->home->now()),
      callers_deadline_(
          context.deadline() == wall_time::max()
              ? never
              : after(began_, context.deadline() - std::chrono::system_clock::now())) {
  for (const auto& [name, value] : context.client_metadata())
    metadata_.emplace(std::string{name.data(), name.size()},
                      std::string{value.data(), value.size()});
}

void server_call::admit(status_meter& meter, duration limit, callback on_over) {
  meter_ = &meter;
  on_over_ = std::move(on_over);
  deadline_ = std::min(callers_deadline_, after(began_, limit));
  alarm_.emplace(*home, [this] {
    const auto keep = shared_from_this();
    finish(running_ ? outcome_unknown(unanswered_code, "the call did not end by its deadline")
                    : timed_out("the service was not ready by the call's deadline"));
  });
  alarm_->set(deadline_);
}

void server_call::run(const grpc_registry::method& method, task_group& handlers,
                      const telemetry& outputs) {
  is_unary_ = method.is_unary;
  request_context context;
  context.deadline = is_unary_ ? deadline_ : callers_deadline_;
  alarm_->set(context.deadline);
  if (!context.id.adopt(metadata("x-request-id").value_or("")))
    context.id.generate(home->random());
  context.trace =
      trace_context::parse(metadata("traceparent").value_or("")).value_or(trace_context{});
  context.trace.adopt_state(metadata("tracestate").value_or(""));
  context.trace.source = outputs.spans;
  trace_ = span{context.trace, std::string_view{path_}.substr(1), span_kind::server};
  trace_.set("rpc.system", "grpc").set("troupe.request_id", context.id.text());
  context.trace = trace_.context();
  running_ = handlers.add(home->intern("gRPC " + path_), context);
  fiber_ptr{running_}->start(
      [this, &method] { return method.run(*this); },
      [this, self = shared_from_this(), log = outputs.log](const std::exception_ptr& failure) {
        on_handler_done(failure, log);
      });
}

void server_call::on_handler_done(const std::exception_ptr& failure, const logger& log) {
  const auto ended = std::exchange(running_, nullptr);
  std::optional<error> cause;
  try {
    if (failure)
      std::rethrow_exception(failure);
  } catch (const error& meant) {
    cause = meant;
  } catch (...) {
    const bool was_cancelled =
        is_cancellation(failure) && (ended->cancel_requested() || out.has_ended);
    if (!was_cancelled)
      log.fault(ended->what(), failure);
    cause = !was_cancelled                     ? to_public_error(failure)
            : is_caller_gone_ || out.has_ended ? caller_gone()
                                               : cut_off();
  }
  finish(cause);
  note_over();
}

void server_call::finish(const std::optional<error>& failure) {
  if (std::exchange(is_finished_, true))
    return;
  const auto keep = shared_from_this();
  const int status = failure ? failure->status() : 200;
  if (meter_ != nullptr)
    meter_->count(status, home->now() - began_);
  if (status >= 500)
    trace_.fail("");
  trace_.end();
  if (alarm_)
    alarm_->cancel();
  in.has_ended = out.has_ended = true;
  if (running_)
    running_->cancel();
  if (failure) {
    context_.AddTrailingMetadata(code_key, std::to_string(failure->code()));
    Finish(status_of(*failure));
  } else if (reply_) {
    StartWriteAndFinish(&*reply_, {}, ::grpc::Status::OK);
  } else {
    Finish(::grpc::Status::OK);
  }
}

void server_call::give_up() {
  running_.reset();
  finish(cut_off());
  note_over();
}

void server_call::note_over() {
  if (is_done_ && !running_ && on_over_)
    std::exchange(on_over_, {})();
}

task<bool> server_call::read(message& into) {
  if (co_await receive(into))
    co_return true;
  // A stream that was broken off must not pass for a whole one.
  if (is_finished_ || context_.IsCancelled())
    throw caller_gone();
  co_return false;
}

task<> server_call::write(const message& sent) {
  return transmit_or_throw(serialized(sent));
}

task<> server_call::transmit_or_throw(::grpc::ByteBuffer bytes) {
  if (!co_await transmit(bytes))
    throw cancelled{};
}

std::optional<std::string_view> server_call::metadata(std::string_view name) const {
  const auto found = metadata_.find(name);
  return found != metadata_.end() ? std::optional<std::string_view>{found->second} : std::nullopt;
}

// As over HTTP, a caller that leaves does not cancel a unary handler.
void server_call::OnCancel() {
  home->post([this] {
    is_caller_gone_ = true;
    if (!running_ || !is_unary_)
      finish(caller_gone());
  });
}

void server_call::OnDone() {
  std::shared_ptr{home}->post([last = std::move(self_)] {
    last->is_done_ = true;
    last->note_over();
  });
}

} // namespace troupe::grpc_driver
