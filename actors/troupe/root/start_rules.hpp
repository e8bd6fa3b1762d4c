#pragma once

#include "troupe/node/node.hpp"
#include "troupe/root/supervisor.hpp"

#include <set>

namespace troupe {

/// Decides how an app's start has ended, by its essential units: those of the config that start by
/// themselves and are not optional.
class start_rules {
public:
  /// `done` is called once each is ready or has failed, with the first failure.
  start_rules(std::set<std::string> essential, bool fail_fast, completion done)
      : unsettled_(std::move(essential)), essential_(unsettled_.size()), fail_fast_(fail_fast),
        done_(std::move(done)) {}

  /// Returns why the process has to stop, if it has.
  std::optional<std::string> on_health(const supervisor& changed);
  void on_removed(const std::string& name);

  /// Ends the start if no unit is awaited.
  void conclude();

  /// Ends the start, unless it has ended, with any earlier failure or else with `cause`.
  void give_up(const error& cause) { finish(first_failure_.value_or(cause)); }

private:
  void settle(const std::string& name);
  void finish(const result<>& outcome);

  std::set<std::string> unsettled_;
  std::set<std::string> failed_;
  std::size_t essential_;
  bool fail_fast_;
  bool has_started_ = false;
  std::optional<error> first_failure_;
  completion done_;
};

} // namespace troupe
