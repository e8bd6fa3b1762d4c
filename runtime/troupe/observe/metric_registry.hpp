#pragma once

#include "troupe/observe/metric_writer.hpp"

#include <map>
#include <mutex>

namespace troupe {

struct metric_definition {
  metric_kind kind;
  std::string_view name;
  std::string_view help;
  /// A histogram's upper bounds, ascending.
  std::span<const double> buckets = {};
};

/// The unit that a cell belongs to, which becomes its `unit` label; empty for the app's own.
struct metric_owner {
  std::string unit;
  std::size_t index = 0;
};

/// An app's metrics. Only making a cell and scraping take its lock. Any thread may call it.
class metric_registry {
public:
  /// For each metric of each unit. Further label values are all counted under `overflow="true"`.
  static constexpr std::size_t max_series = 2000;

  struct found {
    metric_cell_ptr cell;
    bool overflowed;
  };

  /// The owner's cell for one series, which is the same at every call. Throws if a name is
  /// malformed, or the metric exists with another kind or other buckets.
  found cell(const metric_definition& metric, const metric_owner& owner,
             std::span<const metric_label> labels);

  /// Forgets the gauges of an instance that has ended. What it has counted stays.
  void drop_gauges(const metric_owner& owner);
  void drop_unit(const std::string& unit);

  void write(metric_writer& out) const;

private:
  /// Cells by their owner's index, for each text of labels.
  using series_map = std::map<std::string, std::map<std::size_t, metric_cell_ptr>>;

  struct family {
    metric_kind kind;
    std::string help;
    std::vector<double> buckets;
    std::map<std::string, series_map> units;
  };

  family& family_of(const metric_definition& metric);

  mutable std::mutex mutex_;
  std::map<std::string, family, std::less<>> families_;
};

} // namespace troupe
