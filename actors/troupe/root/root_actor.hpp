#pragma once

#include "troupe/root/roster.hpp"

namespace troupe {

/// What the host asks of the root. Each `done` is called on the control loop, and must be quick.
namespace msg {

struct start {
  std::shared_ptr<const plan> layout;
  completion done;
};

struct install {
  std::string name;
  /// Null for the config's unit of that name.
  unit_spec_ptr spec;
  completion done;
};

struct uninstall {
  std::string name;
  completion done;
};

/// Applies the settings of a config that has been checked.
struct reload {
  std::shared_ptr<const plan> layout;
  completion done;
};

/// Begins the shutdown. A later one without notice ends the notice.
struct stop {
  std::string reason;
  notice warning = notice::skip;
};

/// Cuts short a shutdown that is under way.
struct hurry {};

} // namespace msg

struct root_hooks {
  /// How many plain CAF actors would keep the actor system from ending.
  std::function<std::size_t()> stragglers;
  /// Called on the control loop, once all has stopped.
  std::function<void(outcome)> on_stopped;
};

/// Spawns the top of the supervision tree. It answers the messages above until `msg::retire`.
caf::actor spawn_root(caf::actor_system& system, std::shared_ptr<app_context> app,
                      caf::actor monitor, root_hooks hooks);

} // namespace troupe

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::start)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::install)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::uninstall)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::reload)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::stop)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::hurry)
