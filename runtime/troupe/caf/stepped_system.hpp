#pragma once

#include "troupe/core/simulation.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace troupe {

/// An actor system whose plain actors and timeouts are stepped by a simulation, which must not
/// take a step once this is gone.
class stepped_system {
public:
  explicit stepped_system(simulation& clock);

  caf::actor_system& system() noexcept { return system_; }

private:
  caf::actor_system_config config_;
  caf::actor_system system_;
};

} // namespace troupe
