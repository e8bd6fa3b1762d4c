#pragma once

#include "troupe/component/handle.hpp"
#include "troupe/unit/seat.hpp"

namespace troupe {

/// The components that one instance holds.
class component_holds {
public:
  explicit component_holds(seat& place) noexcept : seat_(place) {}

  /// Null if it is not configured and not `needed`.
  task<std::shared_ptr<const detail::component_hold>> acquire(std::string name, bool needed);

  /// Releases all at once, and waits until those that it was the last to hold have disconnected.
  task<> release();

private:
  seat& seat_;
  /// A hold is noted before it is asked for, so that one granted too late is released too.
  std::map<std::string, std::shared_ptr<detail::component_hold>> holds_;
  bool released_ = false;
};

} // namespace troupe
