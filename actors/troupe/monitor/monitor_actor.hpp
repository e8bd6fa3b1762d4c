#pragma once

#include "troupe/lifecycle/app_context.hpp"

#include <caf/allowed_unsafe_message_type.hpp>

#include <functional>

namespace troupe {

namespace msg {

struct observe {
  std::function<void(const transition&)> observer;
};

} // namespace msg

/// Spawns the actor that hears every `transition` and stop step from the root, keeps the history,
/// and passes transitions on: to callbacks, on the observers' loop, and to each actor that has sent
/// it `caf::subscribe_atom`, until that actor sends `caf::unsubscribe_atom` or ends. After
/// `msg::retire` it ends once the callbacks have caught up.
caf::actor spawn_monitor(caf::actor_system& system, std::shared_ptr<app_context> app);

} // namespace troupe

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::observe)
