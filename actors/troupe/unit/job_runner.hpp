#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"

#include <list>

namespace troupe {

/// One instance's jobs and intervals.
class job_runner {
public:
  job_runner(std::shared_ptr<scope> owner, condition& changed, std::size_t limit,
             std::atomic<std::size_t>& tally)
      : running_(std::move(owner), changed, &tally), limit_(limit) {}

  /// Throws `overloaded`, or `unavailable` once closed.
  void add(task_function work);
  void add_interval(duration period, task_function work);

  /// Intervals fire only between these two calls.
  void start_timers();
  void clear_timers();

  /// Takes no more jobs, and lets go of the intervals. Nothing may be running.
  void close();

  task_group& running() noexcept { return running_; }

private:
  struct interval {
    interval(job_runner& owner, duration period, task_function work);

    duration period;
    task_function work;
    time_point due;
    bool busy = false;
    timer alarm;
  };

  enum class timers : std::uint8_t { waiting, running, cleared };

  loop& home() const noexcept { return running_.owner().home(); }
  void fire(interval& due);

  task_group running_;
  std::size_t limit_;
  std::list<interval> intervals_;
  timers timers_ = timers::waiting;
  bool closed_ = false;
};

} // namespace troupe
