#pragma once

#include "troupe/lifecycle/app_context.hpp"
#include "troupe/lifecycle/lifecycle.hpp"
#include "troupe/lifecycle/stop_budget.hpp"
#include "troupe/unit/inbox.hpp"
#include "troupe/unit/ports.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// What a supervisor gives each of a unit's actors.
struct placement {
  std::shared_ptr<app_context> app;
  caf::actor root;
  unit_spec_ptr spec;
  /// For a stop that follows a failure.
  duration stop_timeout{};
  /// Null for a worker.
  std::shared_ptr<listeners> sockets = nullptr;
  vitals_ptr all_vitals = nullptr;
};

/// The place that one instance after another takes: all that outlives a restart. It belongs to its
/// actor's loop.
struct seat : placement {
  seat(pinned_actor& owner, const placement& given, std::size_t index)
      : placement(given), index(index), vitals(&(*all_vitals)[index]), actor(owner),
        keep_actor(owner.handle()), life(owner, root, spec->kind), budget(owner.home(), changed),
        inbox(owner, vitals->waiting_asks),
        spans(app->tracer && spec->kind != unit_kind::node
                  ? std::make_unique<span_source>(app->tracer, spec->name)
                  : nullptr) {}

  std::size_t index;
  troupe::vitals* vitals;
  pinned_actor& actor;
  caf::actor keep_actor;
  lifecycle life;
  /// Notified whenever something that a stop waits for may have ended.
  condition changed;
  stop_budget budget;
  troupe::inbox inbox;
  /// Null unless its traces are exported.
  std::unique_ptr<const span_source> spans;
  /// Null for a worker, and after the last instance.
  std::unique_ptr<ports> server = sockets ? std::make_unique<ports>(*this) : nullptr;
  /// See `msg::retire`.
  std::shared_ptr<const void> cycle;
  /// The latest, which may be newer than those of `spec`.
  std::shared_ptr<const void> settings = spec->settings;
  /// Set once no instance will follow.
  bool retiring = false;
};

} // namespace troupe
