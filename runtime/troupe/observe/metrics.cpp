#include "troupe/observe/metrics.hpp"

#include <cmath>
#include <stdexcept>

namespace troupe {

void metric_cell::observe(double value) noexcept {
  bucket_of(value).fetch_add(1, std::memory_order_relaxed);
  add(value);
}

void metric_cell::observe_alone(double value) noexcept {
  auto& bucket = bucket_of(value);
  bucket.store(bucket.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  add_alone(value);
}

std::atomic<std::uint64_t>& metric_cell::bucket_of(double value) noexcept {
  std::size_t position = 0;
  while (position < bounds_.size() && value > bounds_[position])
    ++position;
  return counts_[position];
}

void counter::add(double amount) const {
  if (!(amount >= 0))
    throw std::invalid_argument{"a counter can only go up; use a gauge"};
  if (cell_)
    cell_->add(amount);
}

void gauge::set(double value) const noexcept {
  if (cell_)
    cell_->set(value);
}

void gauge::add(double change) const noexcept {
  if (cell_)
    cell_->add(change);
}

void histogram::observe(double value) const noexcept {
  if (cell_ && !std::isnan(value))
    cell_->observe(value);
}

} // namespace troupe
