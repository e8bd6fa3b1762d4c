#pragma once

#include "troupe/root/membership.hpp"
#include "troupe/root/roster.hpp"
#include "troupe/root/watchdog.hpp"

namespace troupe {

/// All that the root looks after, and what it hears from there. It belongs to the control loop.
class tree {
public:
  tree(pinned_actor& root, std::shared_ptr<app_context> app, caf::actor monitor,
       std::shared_ptr<const plan> layout, roster::stop_handler on_stop);

  void start(completion done);

  void on_moved(caf::actor_id sender, msg::moved news);
  void on_stepped(caf::actor_id sender, msg::stepped news);
  void on_mishap(caf::actor_id sender, const msg::mishap& news);
  void on_down(caf::actor_id ended);

  /// Sends the monitor what has happened since the last call.
  void report_events();

  /// Gives up a loop that has been halted: names its units, and releases their components.
  void abandon(loop& stuck);

  /// Logs each second who is awaited, at which step, until nobody is.
  void watch_progress();

  /// Logs what the root has cut short, and records it.
  void overrun(std::string problem);

  /// Makes the outcome at least as bad as `status`.
  void record(exit_status status, std::string problem);

  pinned_actor& root;
  std::shared_ptr<app_context> app;
  std::shared_ptr<const plan> layout;
  /// Notified whenever an actor of the tree has ended.
  condition changed;
  troupe::membership membership;
  roster units;
  troupe::watchdog watchdog;
  /// These leave once they have ended.
  std::map<caf::actor_id, caf::actor> components;
  caf::actor monitor;
  /// Null unless traces are exported.
  std::shared_ptr<otlp::exporter> exporter;
  outcome result;

private:
  void note(history::event happened);
  void report_progress();

  timer progress_;
  std::vector<history::event> unreported_;
  /// The instances whose last moves the root has made, by unit.
  std::set<std::pair<std::string, std::size_t>> abandoned_;
};

} // namespace troupe
