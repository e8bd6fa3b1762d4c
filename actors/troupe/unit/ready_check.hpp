#pragma once

#include "troupe/core/timer.hpp"
#include "troupe/unit/seat.hpp"

namespace troupe {

/// Runs a unit's `ready` hook every second, and keeps its last word where `/readyz` finds it.
class ready_check {
public:
  /// The hook runs in `hooks`. `on_first` is called when the first answer is in.
  ready_check(seat& place, unit& object, task_group& hooks, callback on_first);
  ~ready_check() { stop(); }

  void start();

  /// A hook that is running is left to `hooks`.
  void stop();

private:
  void on_timer();
  void conclude(std::optional<std::string> problem);

  seat& seat_;
  unit& object_;
  task_group& hooks_;
  callback on_first_;
  timer timer_;
  fiber_ptr running_;
  std::optional<std::string> problem_;
  bool stopped_ = false;
};

} // namespace troupe
