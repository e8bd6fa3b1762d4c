#pragma once

#include "troupe/node/node.hpp"
#include "troupe/root/plan.hpp"
#include "troupe/root/start_rules.hpp"
#include "troupe/root/stop_order.hpp"
#include "troupe/root/supervisor.hpp"

namespace troupe {

/// All the units of an app: who waits for whom to start and to stop, and when a failure ends the
/// process. It is part of the root, on the control loop.
class roster final : public node_controls, private supervisor::listener {
public:
  using stop_handler = unique_function<void(std::string, notice)>;

  struct place {
    supervisor* unit;
    supervisor::slot* slot;
  };

  /// `on_stop` is told why the process has to stop, and `changed` when a unit has gone.
  roster(pinned_actor& root, std::shared_ptr<app_context> app, std::shared_ptr<const plan> layout,
         stop_handler on_stop, condition& changed);

  /// Starts the node, then the configured units. `done` is called once each that is not optional
  /// is ready or has failed, with the first failure.
  void start(completion done);

  /// Units wait for the first call, and fail to start while the last has brought a failure.
  void on_discovery(const result<>& outcome);
  bool awaits_discovery() const noexcept { return !discovery_ || !*discovery_; }

  void install(const std::string& name, unit_spec_ptr spec, completion done) override;
  void uninstall(const std::string& name, completion done) override;
  /// Called when an install or an uninstall has begun.
  callback on_awaiting;

  void stop(std::string reason, notice warning) override { on_stop_(std::move(reason), warning); }

  /// Takes from `fresh` the settings of the config's units, and nothing else. Returns the names of
  /// those whose settings have changed.
  std::vector<std::string> resettle(const plan& fresh);

  /// Takes no more units, and fails the starts that are awaited.
  void close(const std::string& reason);

  /// Retires each unit once those that need or call it have gone; `order` says with what time.
  void retire_in_order(unique_function<msg::retire()> order);

  /// Retires at once every unit but the node; with `again`, only those that are retiring already.
  void retire_now(const msg::retire& order, bool again);

  /// The instance whose actor this is, if it has not gone.
  std::optional<place> find(caf::actor_id actor) const;
  void on_moved(place where, const msg::moved& news);
  void on_mishap(place where, const std::string& text);
  void on_gone(place where);
  void on_calls(place where, const std::string& service);

  /// Every instance that has not gone, in order of name.
  std::vector<place> live() const;
  bool only_node_is_left() const noexcept { return live_units_ == 0; }
  supervisor* node() const noexcept { return node_.get(); }
  bool is_retiring() const noexcept { return static_cast<bool>(next_order_); }
  bool has_served() const noexcept { return has_served_; }

  /// The units that are not optional and whose last state is a failure.
  std::vector<std::string> failures() const;

private:
  struct entry {
    std::unique_ptr<supervisor> unit;
    completion installed;
    std::vector<completion> uninstalled;
    /// The first thing that went wrong in an uninstall.
    std::optional<error> mishap;
    std::vector<std::string> callees;
    bool is_leaving = false;
  };

  std::optional<msg::begin> admission(const supervisor& asking) override;
  void on_health(supervisor& changed) override;
  void on_exhausted(supervisor& failed) override;
  void on_overdue(supervisor& late, const error& cause) override;

  std::unique_ptr<supervisor> supervise(unit_spec_ptr spec, bool configured);
  entry& add(unit_spec_ptr spec, bool configured);
  result<> check_install(const unit_spec& spec) const;
  bool depends_on(const unit_spec& spec, const std::string& name) const;
  void escalate(std::string reason);
  void on_node_health();
  void retire_groups(const std::vector<const stop_order::group*>& free);
  void on_unit_gone(supervisor& unit);
  void remove(const std::string& name);

  pinned_actor& root_;
  std::shared_ptr<app_context> app_;
  std::shared_ptr<const plan> plan_;
  stop_handler on_stop_;
  condition& changed_;
  std::size_t threads_;

  /// The config's units, running or not, with their latest settings.
  std::map<std::string, unit_spec_ptr, std::less<>> configured_;
  std::unique_ptr<supervisor> node_;
  std::map<std::string, entry, std::less<>> units_;
  std::unordered_map<caf::actor_id, place> places_;
  /// For each unit, those that need it and have not gone.
  stop_order::user_map dependents_;
  /// For each service, the units that hold a provider for it.
  stop_order::user_map callers_;
  std::optional<result<>> discovery_;
  std::size_t live_units_ = 0;

  start_rules rules_{{}, false, {}};

  unique_function<msg::retire()> next_order_;
  std::optional<stop_order> stop_order_;
  std::optional<error> closed_;
  bool launched_ = false;
  bool has_served_ = false;
};

} // namespace troupe
