#pragma once

#include "troupe/core/time.hpp"

#include <caf/fwd.hpp>

#include <memory>

namespace troupe {

/// An actor system: the application's, or one that is owned.
class actor_host {
public:
  /// Uses `attached`, or makes a system if that is null.
  explicit actor_host(caf::actor_system* attached);

  /// Waits a second at most for an owned system to end. CAF would wait for ever for an actor that
  /// is stuck, or for a thread that once spawned one.
  ~actor_host();

  caf::actor_system& system() const noexcept { return *system_; }

  /// How many plain CAF actors are alive in an owned system; 0 for the application's.
  std::size_t stragglers() const;

  /// Each thread that may have spawned an actor must call this before it ends.
  static void leave_thread();

private:
  struct owned_system;

  std::shared_ptr<owned_system> owned_;
  caf::actor_system* system_;
};

} // namespace troupe
