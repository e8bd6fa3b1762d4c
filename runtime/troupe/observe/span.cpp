#include "troupe/observe/span.hpp"

#include "troupe/core/request_context.hpp"
#include "troupe/observe/tracer.hpp"

namespace troupe {

span::span(const trace_context& parent, std::string_view name, span_kind kind) : context_(parent) {
  if (parent.source == nullptr || (parent && !parent.sampled))
    return;
  auto& sink = *parent.source->sink;
  context_.span = sink.new_id();
  if (!parent) {
    context_.id = {sink.new_id(), sink.new_id()};
    context_.sampled = sink.samples(context_);
  }
  if (!context_.sampled)
    return;
  sink_ = parent.source->sink;
  began_ = sink.host().now();
  exceptions_ = std::uncaught_exceptions();
  record_ = std::make_unique<span_record>();
  record_->unit = parent.source->unit;
  record_->name = name;
  record_->kind = kind;
  record_->context = context_;
  record_->parent = parent.span;
  record_->start = sink.host().wall();
}

span& span::operator=(span&& other) noexcept {
  if (this != &other) {
    // One that was entered inside this one now ends into what this one has replaced.
    if (outer_ && other.outer_ && other.outer_->span == context_.span)
      other.outer_ = std::move(outer_);
    std::destroy_at(this);
    std::construct_at(this, std::move(other));
  }
  return *this;
}

void span::enter() {
  auto* running = request_context::writable();
  if (running == nullptr || running->trace.span == context_.span)
    return;
  outer_ = std::make_unique<trace_context>(std::exchange(running->trace, context_));
}

void span::backdate(time_point began) noexcept {
  if (record_)
    record_->start -= std::exchange(began_, began) - began;
}

span& span::fail(std::string_view message) {
  if (record_)
    record_->failure = message;
  return *this;
}

void span::end() noexcept {
  const auto outer = std::move(outer_);
  // A trace ends with its first span, in whatever order the others have ended.
  if (auto* running = request_context::writable();
      outer && running != nullptr &&
      (*outer ? running->trace.span == context_.span : running->trace.id == context_.id))
    running->trace = *outer;
  if (!record_)
    return;
  const auto ended = std::move(record_);
  // By the steady clock, so that a step of the calendar cannot make it negative.
  ended->end = ended->start + (sink_->host().now() - began_);
  if (!ended->failure && std::uncaught_exceptions() > exceptions_)
    ended->failure = "an exception ended it";
  sink_->push(std::move(*ended));
}

} // namespace troupe
