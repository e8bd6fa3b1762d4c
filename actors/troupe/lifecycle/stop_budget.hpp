#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"

namespace troupe {

/// A moment in a stop, in thousandths of the time that the stop was given.
enum class mark : std::uint16_t {
  /// Blocks, and a `startup` that was cancelled.
  blocks = 400,
  /// Requests and jobs. No unit waits longer for those that need it.
  work = 800,
  shutdown_hook = 880,
  /// A loop that answers no ping between this mark and `stuck_loops` no longer turns.
  last_ping = 900,
  closers = 930,
  stuck_loops = 950,
  release = 960,
  last_units = 995,
  end = 1000,
};

/// The time for one stop, and the waits that are bounded by it. Belongs to one loop.
class stop_budget {
public:
  /// Waits end when `changed` is notified.
  stop_budget(loop& home, condition& changed) : home_(home), changed_(changed) {}

  /// Sets the time, unless an earlier deadline is set. Waits under way follow it.
  void open(time_point start, time_point deadline) {
    if (deadline >= deadline_)
      return;
    start_ = start;
    deadline_ = deadline;
    changed_.notify();
  }

  void reset() noexcept { deadline_ = never; }
  bool is_open() const noexcept { return deadline_ != never; }

  time_point at(mark share) const noexcept {
    return is_open() ? start_ + (deadline_ - start_) / 1000 * static_cast<int>(share) : never;
  }

  /// The moment by which what is cancelled now must have ended.
  time_point grace() const { return home_.now() + (deadline_ - start_) / 100; }

  /// Waits until `holds()`. False if `limit` or `sooner` came first.
  template <class Predicate>
  task<bool> until(Predicate holds, mark limit, time_point sooner = never) {
    while (!holds()) {
      const auto end = std::min(at(limit), sooner);
      if (home_.now() >= end)
        co_return false;
      co_await changed_.wait(end);
    }
    co_return true;
  }

private:
  loop& home_;
  condition& changed_;
  time_point start_;
  time_point deadline_ = never;
};

} // namespace troupe
