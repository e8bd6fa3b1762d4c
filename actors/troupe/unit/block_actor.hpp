#pragma once

#include "troupe/core/scope.hpp"
#include "troupe/core/task.hpp"
#include "troupe/observe/logger.hpp"

#include <caf/fwd.hpp>

namespace troupe {

struct block_spec {
  /// Its unit is the Block's full name.
  logger log;
  /// That of the unit's object.
  std::shared_ptr<scope> owner;
  /// The unit keeps it until the actor has ended.
  const task_function* body = nullptr;
};

/// Spawns, on the owner's loop, the actor that runs a Block and restarts it when it throws. It
/// takes `msg::begin` and `msg::retire`. It ends with no error once the body has returned or been
/// cancelled, with `timed_out` if it had to be abandoned, and with any other once its restarts are
/// used up.
caf::actor spawn_block(caf::actor_system& system, caf::actor root, block_spec spec);

} // namespace troupe
