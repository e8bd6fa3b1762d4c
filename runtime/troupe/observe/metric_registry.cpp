#include "troupe/observe/metric_registry.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace troupe {
namespace {

constexpr std::string_view histogram_suffixes[] = {"_bucket", "_sum", "_count"};

void check_name(std::string_view what, std::string_view name) {
  if (name.empty() || is_digit(name.front()) || name.starts_with("__") ||
      !std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '_'; }))
    throw std::invalid_argument{
        fmt::format("{} is no name for a {}: use letters, digits and _", quote(name), what)};
}

std::string labels_text(const metric_owner& owner, std::vector<metric_label> labels) {
  if (!owner.unit.empty())
    labels.insert(labels.begin(), {"unit", owner.unit});
  std::string text;
  write_labels(text, labels);
  return text;
}

/// In order of name, so that the order in which they are given does not matter.
std::vector<metric_label> checked(std::span<const metric_label> given) {
  std::vector<metric_label> labels{given.begin(), given.end()};
  std::ranges::sort(labels, std::less{}, &metric_label::name);
  for (std::string_view last; const auto& [name, value] : labels) {
    check_name("label", name);
    if (name == "unit" || name == "le" || name == "overflow" || name == std::exchange(last, name))
      throw std::invalid_argument{fmt::format("the label {} is taken", quote(name))};
  }
  // To Prometheus, an empty value is no label.
  std::erase_if(labels, [](const auto& label) { return label.value.empty(); });
  return labels;
}

void write_histogram(metric_writer& out, const std::string& labels, std::span<const double> bounds,
                     const std::map<std::size_t, metric_cell_ptr>& cells, double sum) {
  double total = 0;
  for (std::size_t i = 0; i <= bounds.size(); ++i) {
    for (const auto& [index, cell] : cells)
      total += static_cast<double>(cell->counts()[i].load(std::memory_order_relaxed));
    const auto bound = i < bounds.size() ? fmt::to_string(bounds[i]) : "+Inf";
    auto with_bound = labels;
    write_labels(with_bound, std::array{metric_label{"le", bound}});
    out.sample(total, with_bound, "_bucket");
  }
  out.sample(sum, labels, "_sum");
  out.sample(total, labels, "_count");
}

} // namespace

metric_registry::found metric_registry::cell(const metric_definition& metric,
                                             const metric_owner& owner,
                                             std::span<const metric_label> labels) {
  auto text = labels_text(owner, checked(labels));
  const std::lock_guard lock{mutex_};
  auto& all = family_of(metric);
  auto& series = all.units[owner.unit];
  const bool overflowed = series.size() >= max_series && !series.contains(text);
  auto& cell = series[overflowed ? labels_text(owner, {{"overflow", "true"}}) : text][owner.index];
  if (!cell)
    cell = std::make_shared<metric_cell>(all.buckets);
  return {cell, overflowed};
}

metric_registry::family& metric_registry::family_of(const metric_definition& metric) {
  const auto refuse = [&](std::string_view why) {
    return std::invalid_argument{fmt::format("the metric {} {}", quote(metric.name), why)};
  };
  if (const auto known = families_.find(metric.name); known != families_.end()) {
    if (known->second.kind != metric.kind ||
        !std::ranges::equal(known->second.buckets, metric.buckets))
      throw refuse("exists already, as another kind or with other buckets");
    return known->second;
  }
  check_name("metric", metric.name);
  if (metric.name.ends_with("_total") != (metric.kind == metric_kind::counter))
    throw refuse("is no counter, so it cannot end in _total");
  if (std::ranges::any_of(histogram_suffixes,
                          [&](auto suffix) { return metric.name.ends_with(suffix); }))
    throw refuse("ends like the parts of a histogram, in _bucket, _sum or _count");
  if (metric.kind == metric_kind::histogram &&
      (metric.buckets.empty() ||
       !std::ranges::all_of(metric.buckets, [](double bound) { return std::isfinite(bound); }) ||
       std::ranges::adjacent_find(metric.buckets, std::greater_equal{}) != metric.buckets.end()))
    throw refuse("needs finite buckets, in ascending order");
  const auto help = trim(metric.help).empty() ? metric.name : metric.help;
  return families_
      .emplace(metric.name, family{metric.kind,
                                   std::string{help},
                                   {metric.buckets.begin(), metric.buckets.end()},
                                   {}})
      .first->second;
}

void metric_registry::drop_gauges(const metric_owner& owner) {
  const std::lock_guard lock{mutex_};
  for (auto& [name, each] : families_) {
    const auto unit = each.units.find(owner.unit);
    if (each.kind != metric_kind::gauge || unit == each.units.end())
      continue;
    for (auto& [labels, cells] : unit->second)
      cells.erase(owner.index);
    std::erase_if(unit->second, [](const auto& series) { return series.second.empty(); });
  }
}

void metric_registry::drop_unit(const std::string& unit) {
  const std::lock_guard lock{mutex_};
  for (auto& [name, each] : families_)
    each.units.erase(unit);
  std::erase_if(families_, [](const auto& each) { return each.second.units.empty(); });
}

void metric_registry::write(metric_writer& out) const {
  std::unique_lock lock{mutex_};
  const auto families = families_;
  lock.unlock();
  for (const auto& [name, each] : families) {
    out.family(name, each.kind, each.help);
    for (const auto& [unit, series] : each.units) {
      for (const auto& [labels, cells] : series) {
        double sum = 0;
        for (const auto& [index, cell] : cells)
          sum += cell->value();
        if (each.kind == metric_kind::histogram)
          write_histogram(out, labels, each.buckets, cells, sum);
        else
          out.sample(sum, labels, "");
      }
    }
  }
}

} // namespace troupe
