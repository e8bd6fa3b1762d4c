#pragma once

#include "troupe/component/component_spec.hpp"
#include "troupe/component/handle.hpp"
#include "troupe/lifecycle/app_context.hpp"

#include <caf/actor_addr.hpp>
#include <caf/allowed_unsafe_message_type.hpp>

namespace troupe {

namespace msg {

/// Makes the sender a holder. The reply is `granted`, or an error that leaves no count behind.
struct acquire {
  std::string unit;
  /// Whether this holder counts for readiness.
  bool essential = true;
};

struct granted {
  std::shared_ptr<detail::component_link> link;
};

/// Ends a hold, or an acquire that still waits. The last holder's reply follows the disconnect.
struct release {
  caf::actor_addr holder;
};

} // namespace msg

/// Spawns the actor that counts a component's holders, connects for the first and disconnects after
/// the last has left or died. Besides the messages above, it takes `msg::retire`.
caf::actor spawn_component(caf::actor_system& system, std::shared_ptr<app_context> app,
                           caf::actor root, component_spec spec);

} // namespace troupe

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::acquire)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::granted)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::msg::release)
