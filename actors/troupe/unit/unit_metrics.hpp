#pragma once

#include "troupe/unit/seat.hpp"

#include <set>

namespace troupe {

/// The metrics that one instance has asked for, so that asking again takes no lock.
class unit_metrics {
public:
  explicit unit_metrics(seat& place) noexcept : seat_(place) {}

  /// A counter's name gets `_total` if it lacks that.
  metric_cell_ptr cell(metric_definition metric, std::span<const metric_label> labels);

  /// Forgets the instance's gauges, which mean nothing once it has ended.
  void close();

private:
  metric_cell_ptr make_cell(metric_definition metric, std::span<const metric_label> labels,
                            const std::string& key);

  seat& seat_;
  std::map<std::string, metric_cell_ptr> cells_;
  std::set<std::string> overflowing_;
  bool has_gauges_ = false;
};

} // namespace troupe
