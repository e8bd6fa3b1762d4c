#pragma once

#include "troupe/core/function.hpp"
#include "troupe/core/time.hpp"

#include <cstdint>
#include <vector>

namespace troupe {

class loop;
class timer_queue;

/// Calls a function on its loop at a chosen moment. Timers that are due together fire in the order
/// in which they were set. The function may set or destroy its timer.
class timer {
public:
  timer(loop& home, callback on_due);
  timer(const timer&) = delete;
  timer& operator=(const timer&) = delete;
  ~timer() { cancel(); }

  /// Replaces any earlier setting.
  void set(time_point when);

  /// Like `set`, but keeps a setting that is sooner.
  void set_by(time_point when) {
    if (position_ == unset || when < when_)
      set(when);
  }

  void cancel() noexcept;
  bool is_set() const noexcept { return position_ != unset; }

private:
  friend timer_queue;
  static constexpr std::size_t unset = SIZE_MAX;

  timer_queue& queue_;
  callback on_due_;
  time_point when_;
  std::uint64_t order_ = 0;
  std::size_t position_ = unset;
};

/// A loop's timers, as a binary heap.
class timer_queue {
public:
  /// `on_sooner` is told whenever a timer that was set is the first.
  explicit timer_queue(unique_function<void(time_point)> on_sooner)
      : on_sooner_(std::move(on_sooner)) {}

  std::size_t size() const noexcept { return heap_.size(); }
  time_point next() const noexcept { return heap_.empty() ? never : heap_.front()->when_; }
  void fire_next();

private:
  friend timer;

  void insert(timer& added);
  void remove(timer& removed) noexcept;
  void settle(timer& moved, std::size_t position) noexcept;

  unique_function<void(time_point)> on_sooner_;
  std::vector<timer*> heap_;
  std::uint64_t inserted_ = 0;
};

} // namespace troupe
