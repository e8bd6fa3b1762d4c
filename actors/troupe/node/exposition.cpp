#include "troupe/node/exposition.hpp"

#include "troupe/codec/traits.hpp"

namespace troupe {
namespace {

template <class Number>
void write_single(metric_writer& out, std::string_view name, metric_kind kind,
                  std::string_view help, Number value) {
  out.family(name, kind, help).sample(static_cast<double>(value));
}

void write_states(metric_writer& out, const status_board& board) {
  const auto rows = board.units();
  struct totals {
    std::map<state, double> instances;
    double restarts = 0;
  };
  std::map<std::pair<std::string_view, std::string_view>, totals> units;
  for (const auto& row : rows) {
    auto& unit = units[{row.name, name_of(row.kind)}];
    ++unit.instances[row.state];
    unit.restarts += static_cast<double>(row.restarts);
  }
  out.family("troupe_unit_state", metric_kind::gauge,
             "Instances of a unit or a Block in each state.");
  for (auto& [key, unit] : units)
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<state>>([&](auto each) {
      out.sample(unit.instances[each.value],
                 {{"unit", key.first}, {"kind", key.second}, {"state", each.name}});
    });
  out.family("troupe_unit_restarts_total", metric_kind::counter,
             "Starts of a unit or a Block after its first.");
  for (const auto& [key, unit] : units)
    if (key.second != name_of(unit_kind::block))
      out.sample(unit.restarts, {{"unit", key.first}, {"kind", key.second}});
  for (const auto& [name, restarts] : board.block_restarts())
    out.sample(static_cast<double>(restarts),
               {{"unit", name}, {"kind", name_of(unit_kind::block)}});
}

void write_vitals(metric_writer& out, const status_board::vitals_list& units) {
  const auto write = [&](std::string_view name, metric_kind kind, std::string_view help,
                         auto member) {
    out.family(name, kind, help);
    for (const auto& [unit, instances] : units) {
      double total = 0;
      for (const auto& each : *instances)
        total += static_cast<double>(std::invoke(member, each));
      out.sample(total, {{"unit", unit}});
    }
  };
  write("troupe_unit_faults_total", metric_kind::counter,
        "Exceptions and stray messages that a unit has survived.", &vitals::faults);
  write("troupe_unit_jobs", metric_kind::gauge, "Jobs and intervals that are queued or running.",
        &vitals::jobs);
  write("troupe_unit_asks", metric_kind::gauge,
        "CAF requests that wait for a unit or are being handled.",
        [](const vitals& each) { return each.waiting_asks + each.running_asks; });
  write("troupe_http_requests_in_flight", metric_kind::gauge, "HTTP handlers that are suspended.",
        &vitals::requests);
  write("troupe_http_connections", metric_kind::gauge, "Open HTTP connections.",
        &vitals::connections);
}

void write_components(metric_writer& out, const std::vector<component_status>& components) {
  out.family("troupe_component_holders", metric_kind::gauge, "Instances that hold a component.");
  for (const auto& each : components)
    out.sample(static_cast<double>(each.holders), {{"component", each.name}});
  out.family("troupe_component_connected", metric_kind::gauge,
             "1 if a component is connected and answers.");
  for (const auto& each : components)
    out.sample(each.connected ? 1 : 0, {{"component", each.name}});
}

} // namespace

std::string expose_metrics(const app_context& app) {
  using enum metric_kind;
  metric_writer out;
  write_single(out, "troupe_ready", gauge, "1 if /readyz is 200.", !app.readiness.unready());
  write_states(out, app.board);
  write_vitals(out, app.board.all_vitals());
  write_components(out, app.board.components());
  write_single(out, "troupe_faults_total", counter, "Exceptions outside any unit, as in observers.",
               app.faults->load());
  write_single(out, "troupe_offload_queue", gauge, "Offloaded calls that wait for a thread.",
               app.host->waiting_offloads());
  write_single(out, "troupe_log_dropped_total", counter, "Log lines dropped for a slow reader.",
               app.log.dropped());
  if (app.tracer) {
    write_single(out, "troupe_trace_queue", gauge, "Spans that wait to be exported.",
                 app.tracer->waiting());
    write_single(out, "troupe_trace_dropped_total", counter, "Spans that could not be exported.",
                 app.tracer->dropped());
  }
  app.metrics.write(out);
  write_process_metrics(out);
  return out.text();
}

} // namespace troupe
