#pragma once

#include "troupe/http/server.hpp"
#include "troupe/lifecycle/app_context.hpp"
#include "troupe/lifecycle/lifecycle.hpp"
#include "troupe/lifecycle/stop_budget.hpp"
#include "troupe/unit/inbox.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// What a supervisor gives each of a unit's actors.
struct placement {
  std::shared_ptr<app_context> app;
  caf::actor root;
  unit_spec_ptr spec;
  std::size_t index = 0;
  /// Null without an `http` address.
  std::shared_ptr<net::listener> listener;
  /// For a stop that follows a failure.
  duration stop_timeout{};
};

/// The place that one instance after another takes: all that outlives a restart. It belongs to its
/// actor's loop.
struct seat : placement {
  seat(pinned_actor& owner, placement given, std::atomic<std::size_t>& waiting_asks)
      : placement(std::move(given)), actor(owner), keep_actor(owner.handle()),
        life(owner, root, spec->kind), budget(owner.home(), changed),
        sequences(owner.make_scope(), changed), inbox(owner, waiting_asks) {}

  pinned_actor& actor;
  caf::actor keep_actor;
  lifecycle life;
  /// Notified whenever something that a stop waits for may have ended.
  condition changed;
  stop_budget budget;
  /// The runtime's own tasks.
  task_group sequences;
  troupe::inbox inbox;
  /// Null until an instance has registered a route.
  std::unique_ptr<http::server> server;
  /// Set once no instance will follow.
  bool retiring = false;
};

} // namespace troupe
