#pragma once

#include "troupe/unit/seat.hpp"

namespace troupe {

/// Spawns the actor of one instance of a unit. From the root it takes `msg::prepare`, `msg::begin`,
/// `msg::resettle` and `msg::retire`, and only the last ends it. An exit message fails the
/// instance, and any other goes to the unit's own handlers.
caf::actor spawn_unit(caf::actor_system& system, loop& home, std::shared_ptr<const placement> place,
                      std::size_t index);

} // namespace troupe
