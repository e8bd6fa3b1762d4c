#include "troupe/app/status_text.hpp"

#include "troupe/codec/traits.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/observe/log_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace troupe {
namespace {

struct tree_row {
  bool nested;
  std::string name;
  std::string_view kind;
  std::string_view state;
  std::string notes;
};

std::vector<tree_row> rows_of(const node_report& report) {
  std::set<std::string_view> replicated;
  for (const auto& unit : report.units)
    if (unit.instance > 0 && unit.kind != unit_kind::block)
      replicated.insert(unit.name);
  std::vector<tree_row> rows;
  for (const auto& unit : report.units) {
    std::vector<std::string> notes;
    if (unit.restarts > 0)
      notes.push_back(fmt::format("{} restart{}", unit.restarts, unit.restarts == 1 ? "" : "s"));
    if (unit.error)
      notes.push_back(one_line(*unit.error));
    rows.push_back({unit.kind == unit_kind::block,
                    replicated.contains(unit.name) ? fmt::format("{} #{}", unit.name, unit.instance)
                                                   : unit.name,
                    name_of(unit.kind), name_of(unit.state), brief(notes, "; ")});
  }
  for (const auto& each : report.components) {
    const auto* unconnected = each.holders > 0 ? "down" : "idle";
    rows.push_back({false, each.name, "component", each.connected ? "connected" : unconnected,
                    each.holders > 0 ? "held by " + brief(each.held_by) : ""});
  }
  return rows;
}

} // namespace

std::string status_text(const node_report& report) {
  const auto rows = rows_of(report);
  std::size_t width = 0;
  std::size_t last_outer = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    width = std::max(width, rows[i].name.size() + (rows[i].nested ? 6 : 3));
    last_outer = rows[i].nested ? last_outer : i;
  }
  auto text = report.ready ? "ready" : "not ready: " + one_line(report.unready.value_or(""));
  text += "\nroot";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& row = rows[i];
    const bool is_last = row.nested ? i + 1 == rows.size() || !rows[i + 1].nested : i == last_outer;
    const auto* trunk = i > last_outer ? "   " : "│  ";
    const auto label =
        fmt::format("{}{} {}", row.nested ? trunk : "", is_last ? "└─" : "├─", row.name);
    text += fmt::format("\n{:{}}  {:9}  {:9}  {}", label, width, row.kind, row.state, row.notes);
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

std::string cluster_text(const std::vector<discovery::node_record>& nodes) {
  std::size_t width = 0;
  for (const auto& node : nodes)
    for (const auto& unit : node.units)
      width = std::max(width, unit.name.size());
  std::vector<std::string> lines;
  for (const auto& node : nodes) {
    lines.push_back(one_line(fmt::format(
        "{} pid {}{}{}{}{}", node.host, node.pid, node.address.empty() ? "" : " at ", node.address,
        lines.empty() ? " (this node)" : "", node.leaving ? ", leaving" : "")));
    for (const auto& unit : node.units)
      lines.push_back(fmt::format(
          "{} {:{}}  {:7}  {}{}", &unit == &node.units.back() ? "└─" : "├─", one_line(unit.name),
          width, one_line(unit.kind), one_line(unit.state),
          unit.instances > 1 ? fmt::format(", {} of {} ready", unit.ready, unit.instances) : ""));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string one_line(std::string_view text) {
  std::string line;
  write_printable(line, text);
  return line;
}

std::string printable_lines(std::string_view lines) {
  std::string text;
  for (std::size_t end = 0; end != std::string_view::npos; lines.remove_prefix(end + 1)) {
    end = lines.find('\n');
    write_printable(text, lines.substr(0, end));
    text += '\n';
  }
  return text;
}

} // namespace troupe
