#pragma once

#include "troupe/lifecycle/status.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

namespace troupe {

/// What one unit actor publishes for metrics. It outlives restarts.
struct alignas(64) vitals {
  std::atomic<std::uint64_t> faults = 0;
  std::atomic<std::size_t> jobs = 0;
  std::atomic<std::size_t> waiting_asks = 0;
  std::atomic<std::size_t> running_asks = 0;
  std::atomic<std::size_t> requests = 0;
  std::atomic<std::size_t> connections = 0;
};

/// Those of all the instances of a unit.
using vitals_ptr = std::shared_ptr<std::vector<vitals>>;

/// The latest status of everything, so that reading it waits for no loop. Any thread may call it.
class status_board {
public:
  using vitals_list = std::vector<std::pair<std::string, vitals_ptr>>;

  void list(const std::string& unit, unit_kind kind, vitals_ptr instances);
  void unlist(const std::string& unit);
  bool is_listed(const std::string& unit) const;
  void apply(const transition& what);

  /// For an instance that is stuck, and so cannot say that it has failed.
  void show_failed(const std::string& unit, std::size_t instance, std::string cause);

  /// For each Block that is listed or has ever been restarted, even by an earlier instance.
  std::map<std::string, std::size_t> block_restarts() const;

  /// Why the latest config is not in use. It shows as the node's error.
  void set_config_problem(std::optional<std::string> problem);

  /// The moves that take an instance and its Blocks from where they are to `stopped`.
  std::vector<transition> moves_to_stop(const std::string& unit, std::size_t instance) const;

  std::vector<unit_status> units() const;
  vitals_list all_vitals() const;

  void list_component(const std::string& name);
  void set_connected(const std::string& component, bool connected);
  void count_holder(const std::string& component, const std::string& unit, int change);
  std::vector<component_status> components() const;

private:
  struct row {
    state actual = state::init;
    bool is_overdue = false;
    std::size_t starts = 0;
    std::optional<std::string> error;
  };

  struct instance_rows {
    row own;
    std::map<std::string, row, std::less<>> blocks;
  };

  struct unit_rows {
    unit_kind kind;
    std::vector<instance_rows> instances;
    vitals_ptr vitals;
    std::map<std::string, std::size_t> block_restarts = {};
  };

  struct component_row {
    bool connected = false;
    std::map<std::string, int> holders;
  };

  mutable std::mutex mutex_;
  std::optional<std::string> config_problem_;
  std::map<std::string, unit_rows, std::less<>> units_;
  std::map<std::string, component_row> components_;
};

} // namespace troupe
