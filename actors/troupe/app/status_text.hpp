#pragma once

#include "troupe/discovery/records.hpp"
#include "troupe/lifecycle/status.hpp"

namespace troupe {

/// What the `status` subcommand has found.
struct node_report {
  bool ready = false;
  std::optional<std::string> unready;
  std::vector<unit_status> units;
  std::vector<component_status> components;
};
BOOST_DESCRIBE_STRUCT(node_report, (), (ready, unready, units, components))

/// The supervision tree, for a terminal.
std::string status_text(const node_report& report);

std::string cluster_text(const std::vector<discovery::node_record>& nodes);

/// `text` with its control characters and line breaks escaped.
std::string one_line(std::string_view text);

/// `lines` with their control characters escaped, and a final line break.
std::string printable_lines(std::string_view lines);

} // namespace troupe
