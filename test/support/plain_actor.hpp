#pragma once

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include <functional>

namespace troupe::test {

/// Spawns an ordinary CAF actor. `body` goes in as an argument, because CAF 0.17 dereferences a
/// null pointer, as UBSan reports, for a function that has none.
inline caf::actor spawn_plain(caf::actor_system& system,
                              std::function<caf::behavior(caf::event_based_actor*)> body) {
  return system.spawn(
      [](caf::event_based_actor* self, const decltype(body)& run) { return run(self); }, body);
}

} // namespace troupe::test
