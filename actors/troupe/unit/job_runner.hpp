#pragma once

#include "troupe/core/task_group.hpp"

#include <vector>

namespace troupe {

class candidacy;

/// One instance's jobs, intervals and cron jobs.
class job_runner {
public:
  /// What adds to `running` by a timer of its own, between `start` and `stop`.
  class recurring {
  public:
    virtual ~recurring() = default;
    virtual void start() = 0;
    virtual void stop() noexcept = 0;
    virtual std::string_view name() const noexcept { return {}; }
  };

  job_runner(std::shared_ptr<scope> owner, condition& changed, std::size_t limit,
             std::atomic<std::size_t>& tally)
      : running_(std::move(owner), changed, &tally), limit_(limit) {}

  /// Throws `overloaded`, or `unavailable` once closed.
  void add(task_function work);
  void add_interval(duration period, task_function work);

  /// Throws `conflict` if it has the name of another.
  void add_recurring(std::unique_ptr<recurring> added);

  /// Intervals fire only between these two calls.
  void start_timers();
  void clear_timers();

  /// Takes no more jobs, and lets go of the intervals. Nothing may be running.
  void close();

  task_group& running() noexcept { return running_; }

  /// False for a singleton whose time is up. A timer may fire before it has heard of that.
  bool may_begin() const;

  /// Null unless it is a singleton's.
  const candidacy* office = nullptr;

private:
  class interval;

  enum class timers : std::uint8_t { waiting, running, cleared };

  task_group running_;
  std::size_t limit_;
  std::vector<std::unique_ptr<recurring>> recurring_;
  timers timers_ = timers::waiting;
  bool closed_ = false;
};

} // namespace troupe
