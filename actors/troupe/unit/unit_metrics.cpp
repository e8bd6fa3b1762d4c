#include "troupe/unit/unit_metrics.hpp"

#include "troupe/core/wording.hpp"

namespace troupe {

metric_cell_ptr unit_metrics::cell(metric_definition metric, std::span<const metric_label> labels) {
  std::string key{name_of(metric.kind)};
  key.append(" ").append(metric.name);
  write_labels(key, labels);
  if (const auto known = cells_.find(key); known != cells_.end())
    return known->second;
  return make_cell(metric, labels, key);
}

metric_cell_ptr unit_metrics::make_cell(metric_definition metric,
                                        std::span<const metric_label> labels,
                                        const std::string& key) {
  std::string name{metric.name};
  if (name.starts_with("troupe_") || name.starts_with("process_"))
    throw std::invalid_argument{
        fmt::format("the metric {} begins like the built-in ones", quote(name))};
  if (metric.kind == metric_kind::counter && !name.empty() && !name.ends_with("_total"))
    name += "_total";
  metric.name = name;

  // Counts add up over the instances, but levels need not.
  std::vector<metric_label> all{labels.begin(), labels.end()};
  const auto index = std::to_string(seat_.index);
  has_gauges_ |= metric.kind == metric_kind::gauge;
  if (metric.kind == metric_kind::gauge && seat_.spec->instances > 1)
    all.push_back({"index", index});

  const auto [made, overflowed] =
      seat_.app->metrics.cell(metric, {seat_.spec->name, seat_.index}, all);
  if (!overflowed)
    cells_.emplace(key, made);
  else if (overflowing_.insert(name).second)
    seat_.actor.log().warn(
        "the metric {} has {} series; further ones are counted under overflow=\"true\"", name,
        metric_registry::max_series);
  return made;
}

void unit_metrics::close() {
  if (has_gauges_)
    seat_.app->metrics.drop_gauges({seat_.spec->name, seat_.index});
}

} // namespace troupe
