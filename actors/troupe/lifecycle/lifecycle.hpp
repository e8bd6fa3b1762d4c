#pragma once

#include "troupe/caf/pinned_actor.hpp"
#include "troupe/lifecycle/messages.hpp"
#include "troupe/observe/logger.hpp"

namespace troupe {

/// Writes a transition's log line.
void log_transition(const logger& log, const transition& what);

/// Logs `text` as `self`'s, and tells `root` what it means for the exit code.
void report_mishap(pinned_actor& self, const caf::actor& root, exit_status status,
                   std::string_view text);

/// The state of one unit actor or Block. It logs each move and tells the root.
class lifecycle {
public:
  /// The actor's logger names the unit and the instance.
  lifecycle(pinned_actor& self, caf::actor root, unit_kind kind)
      : self_(self), root_(std::move(root)), kind_(kind) {}

  state current() const noexcept { return state_; }

  void move_to(state next, std::string reason = {});
  void move_to_error(const error& cause);

  /// Goes back to `init`, for a fresh instance.
  void renew() noexcept { state_ = state::init; }

  /// Tells the root what it is waiting for.
  void step(std::string name) const;

  /// As `report_mishap`.
  void mishap(exit_status status, std::string_view text) const;

private:
  void announce(state next, std::string reason, std::optional<error> cause);

  pinned_actor& self_;
  caf::actor root_;
  unit_kind kind_;
  state state_ = state::init;
};

} // namespace troupe
