#pragma once

#include "troupe/unit/seat.hpp"

namespace troupe {

/// One instance's Blocks, each an actor that the unit's actor monitors.
class block_set {
public:
  block_set(seat& place, std::shared_ptr<scope> owner) : seat_(place), scope_(std::move(owner)) {}

  /// Throws if the name is malformed or in use.
  void add(std::string_view name, task_function body);

  /// Returns the error that fails the unit, if the Block has used up its restarts.
  std::optional<error> on_down(const caf::down_msg& down);

  /// Cancels all, and has those abandoned that outlast `deadline`.
  void retire(const std::string& reason, time_point deadline);

  bool empty() const noexcept { return names_.empty(); }
  std::string describe() const;

private:
  struct block {
    caf::actor actor;
    std::unique_ptr<task_function> body;
  };

  seat& seat_;
  std::shared_ptr<scope> scope_;
  std::map<std::string, block> blocks_;
  std::unordered_map<caf::actor_id, std::string> names_;
};

} // namespace troupe
