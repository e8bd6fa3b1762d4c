#pragma once

#include "troupe/core/time.hpp"

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace troupe {

struct metric_label {
  std::string_view name;
  std::string_view value;
};

/// Upper bounds that suit latencies, in seconds.
inline constexpr double latency_buckets[] = {0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005,
                                             0.01,   0.025,   0.05,   0.1,   0.25,   0.5,
                                             1,      2.5,     5,      10};

/// One writer's part of a series. A scrape adds the parts up, so that loops share no cache line.
class alignas(64) metric_cell {
public:
  /// Only a histogram's has `bounds`.
  explicit metric_cell(std::vector<double> bounds = {})
      : bounds_(std::move(bounds)), counts_(bounds_.empty() ? 0 : bounds_.size() + 1) {}

  void set(double value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(double amount) noexcept { value_.fetch_add(amount, std::memory_order_relaxed); }
  void observe(double value) noexcept;

  /// Quicker, for a cell that only one thread writes.
  void add_alone(double amount) noexcept { set(value() + amount); }
  void observe_alone(double value) noexcept;

  /// For a histogram, the sum.
  double value() const noexcept { return value_.load(std::memory_order_relaxed); }

  /// One for each bound and one for the rest, not cumulative.
  std::span<const std::atomic<std::uint64_t>> counts() const noexcept { return counts_; }

private:
  std::atomic<std::uint64_t>& bucket_of(double value) noexcept;

  std::atomic<double> value_ = 0;
  std::vector<double> bounds_;
  std::vector<std::atomic<std::uint64_t>> counts_;
};

using metric_cell_ptr = std::shared_ptr<metric_cell>;

// Any thread may use these, and none takes a lock. One that is default-constructed counts nothing.

class counter {
public:
  counter() = default;
  explicit counter(metric_cell_ptr cell) noexcept : cell_(std::move(cell)) {}

  /// Throws if `amount` is negative or not a number.
  void add(double amount = 1) const;

private:
  metric_cell_ptr cell_;
};

class gauge {
public:
  gauge() = default;
  explicit gauge(metric_cell_ptr cell) noexcept : cell_(std::move(cell)) {}

  void set(double value) const noexcept;
  void add(double change) const noexcept;

private:
  metric_cell_ptr cell_;
};

class histogram {
public:
  histogram() = default;
  explicit histogram(metric_cell_ptr cell) noexcept : cell_(std::move(cell)) {}

  /// Ignores what is not a number.
  void observe(double value) const noexcept;

  /// In seconds.
  void observe(duration span) const noexcept {
    observe(std::chrono::duration<double>{span}.count());
  }

private:
  metric_cell_ptr cell_;
};

} // namespace troupe
