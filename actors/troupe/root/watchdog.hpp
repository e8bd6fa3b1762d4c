#pragma once

#include "troupe/core/timer.hpp"
#include "troupe/lifecycle/app_context.hpp"

namespace troupe {

/// Pings an app's loops from the control loop, and names the code that keeps one from turning.
class watchdog {
public:
  /// The pings are all that an idle process spends CPU time on.
  static constexpr duration period = std::chrono::milliseconds{250};
  static constexpr duration patience = std::chrono::seconds{1};

  /// `affected` gives the units on a loop that count for readiness.
  watchdog(std::shared_ptr<app_context> app,
           unique_function<std::vector<std::string>(const loop&)> affected);

  /// Pings each loop that owes no answer.
  void ping();

  /// Whether `watched` has yet to answer a ping that was sent by `moment`.
  bool is_silent_since(const loop& watched, time_point moment) const;

  /// Such as "loop-1, in GET /slow of orders".
  static std::string describe(const loop& stuck);

private:
  struct pulse {
    std::shared_ptr<loop> watched;
    metric_cell_ptr lag;
    time_point sent;
    /// The loop sets it, to when it answered.
    std::atomic<time_point> answered{};
    bool reported = false;
  };

  void check(const std::shared_ptr<pulse>& each, time_point now);

  std::shared_ptr<app_context> app_;
  unique_function<std::vector<std::string>(const loop&)> affected_;
  loop& home_;
  std::vector<std::shared_ptr<pulse>> pulses_;
  timer timer_;
};

} // namespace troupe
