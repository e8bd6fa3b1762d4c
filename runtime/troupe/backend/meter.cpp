#include "troupe/backend/meter.hpp"

#include "troupe/codec/traits.hpp"
#include "troupe/core/request_context.hpp"

namespace troupe::backend {
namespace {

constexpr metric_definition calls_metric{metric_kind::counter, "troupe_component_calls_total",
                                         "Calls to a component, by how they ended."};
constexpr metric_definition latency_metric{
    metric_kind::histogram, "troupe_component_call_duration_seconds",
    "From a call to its end, with the wait for a connection.", latency_buckets};

outcome outcome_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const error& thrown) {
    return thrown.kind() == error_kind::outcome_unknown ? outcome::unknown : outcome::failed;
  } catch (...) {
    return is_cancellation(failure) ? outcome::cancelled : outcome::refused;
  }
}

} // namespace

meter::reading::reading(meter& owner, std::string_view operation, span_kind kind)
    : cells_(&owner.cells_.here([&](std::size_t writer) { return owner.make_cells(writer); })),
      home_(loop::here()), began_(home_.now()) {
  const auto& parent = request_context::current().trace;
  if (!parent || !parent.sampled)
    return;
  trace_ = span{parent, operation, kind};
  trace_.set(kind == span_kind::client ? "db.system.name" : "messaging.system", owner.system_)
      .set("troupe.component", owner.name_);
}

void meter::reading::end(const std::exception_ptr& failure) noexcept {
  count(failure ? outcome_of(failure) : outcome::ok);
}

void meter::reading::count(outcome result) noexcept {
  const auto* own = std::exchange(cells_, nullptr);
  if (own == nullptr)
    return;
  own->calls[static_cast<std::size_t>(result)]->add_alone(1);
  own->latency->observe_alone(std::chrono::duration<double>{home_.now() - began_}.count());
  // Not the server's text, which may quote the data.
  if (result != outcome::ok)
    trace_.fail(name_of(result));
  trace_.end();
}

metric_cell_ptr meter::cell(const metric_definition& metric, metric_label extra,
                            std::size_t writer) const {
  const metric_label labels[] = {{"component", name_}, extra};
  return outputs_->metrics->cell(metric, {{}, writer}, labels).cell;
}

meter::cells meter::make_cells(std::size_t writer) const {
  cells made{.calls = {}, .latency = cell(latency_metric, {"outcome", ""}, writer)};
  for (std::size_t i = 0; i < made.calls.size(); ++i)
    made.calls[i] = cell(calls_metric, {"outcome", name_of(static_cast<outcome>(i))}, writer);
  return made;
}

} // namespace troupe::backend
