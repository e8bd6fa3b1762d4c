#include "troupe/lifecycle/status_board.hpp"

#include <algorithm>

namespace troupe {

void status_board::list(const std::string& unit, unit_kind kind, vitals_ptr instances) {
  const std::lock_guard lock{mutex_};
  units_.insert_or_assign(
      unit, unit_rows{kind, std::vector<instance_rows>(instances->size()), instances});
}

void status_board::unlist(const std::string& unit) {
  const std::lock_guard lock{mutex_};
  units_.erase(unit);
}

bool status_board::is_listed(const std::string& unit) const {
  const std::lock_guard lock{mutex_};
  return units_.contains(unit);
}

void status_board::show_failed(const std::string& unit, std::size_t instance, std::string cause) {
  const std::lock_guard lock{mutex_};
  auto& stuck = units_.at(unit).instances.at(instance).own;
  stuck.error = std::move(cause);
  stuck.is_overdue = true;
}

std::map<std::string, std::size_t> status_board::block_restarts() const {
  const std::lock_guard lock{mutex_};
  std::map<std::string, std::size_t> all;
  for (const auto& [name, unit] : units_) {
    all.insert_range(unit.block_restarts);
    for (const auto& rows : unit.instances)
      for (const auto& [block, unused] : rows.blocks)
        all.try_emplace(block);
  }
  return all;
}

void status_board::set_config_problem(std::optional<std::string> problem) {
  const std::lock_guard lock{mutex_};
  config_problem_ = std::move(problem);
}

void status_board::apply(const transition& what) {
  const std::lock_guard lock{mutex_};
  const auto owner = units_.find(what.owner());
  if (owner == units_.end())
    return;
  auto& rows = owner->second.instances.at(what.instance);
  const bool is_block = what.kind == unit_kind::block;
  auto& changed = is_block ? rows.blocks[what.unit] : rows.own;
  changed.actual = what.to;
  changed.is_overdue = false;
  if (is_block && what.to == state::pending && changed.starts > 0)
    ++owner->second.block_restarts[what.unit];
  if (what.to == state::pending)
    ++changed.starts;
  else if (what.to == state::ready)
    changed.error.reset();
  else if (what.to == state::error)
    changed.error = what.reason;

  if (is_block && what.to == state::stopped && !changed.error)
    rows.blocks.erase(what.unit);
  else if (!is_block && what.to == state::pending)
    std::erase_if(rows.blocks, [](const auto& old) { return old.second.actual == state::stopped; });
}

std::vector<transition> status_board::moves_to_stop(const std::string& unit,
                                                    std::size_t instance) const {
  const std::lock_guard lock{mutex_};
  const auto kind = units_.at(unit).kind;
  const auto& rows = units_.at(unit).instances.at(instance);
  std::vector<transition> moves;
  const auto add = [&](const std::string& name, unit_kind its_kind, state from, state to) {
    if (from < to)
      moves.push_back(
          {{}, name, its_kind, instance, to == state::stopped ? state::stopping : from, to, {}});
  };
  add(unit, kind, rows.own.actual, state::stopping);
  for (const auto& [name, block] : rows.blocks) {
    add(name, unit_kind::block, block.actual, state::stopping);
    add(name, unit_kind::block, block.actual, state::stopped);
  }
  add(unit, kind, rows.own.actual, state::stopped);
  return moves;
}

std::vector<unit_status> status_board::units() const {
  const std::lock_guard lock{mutex_};
  std::vector<unit_status> listed;
  const auto add = [&](const std::string& name, unit_kind kind, std::size_t instance,
                       const row& from) {
    const auto shown =
        from.error && (from.actual > state::error || from.is_overdue) ? state::error : from.actual;
    listed.push_back({name, kind, instance, shown, std::max<std::size_t>(from.starts, 1) - 1,
                      from.error || kind != unit_kind::node ? from.error : config_problem_});
  };
  for (const bool node : {true, false}) {
    for (const auto& [name, unit] : units_) {
      for (std::size_t i = 0; (unit.kind == unit_kind::node) == node && i < unit.instances.size();
           ++i) {
        add(name, unit.kind, i, unit.instances[i].own);
        for (const auto& [block_name, block] : unit.instances[i].blocks)
          add(block_name, unit_kind::block, i, block);
      }
    }
  }
  return listed;
}

status_board::vitals_list status_board::all_vitals() const {
  const std::lock_guard lock{mutex_};
  vitals_list listed;
  for (const auto& [name, unit] : units_)
    listed.emplace_back(name, unit.vitals);
  return listed;
}

void status_board::list_component(const std::string& name) {
  const std::lock_guard lock{mutex_};
  components_[name];
}

void status_board::set_connected(const std::string& component, bool connected) {
  const std::lock_guard lock{mutex_};
  components_[component].connected = connected;
}

void status_board::count_holder(const std::string& component, const std::string& unit, int change) {
  const std::lock_guard lock{mutex_};
  auto& holders = components_[component].holders;
  holders[unit] += change;
  if (holders[unit] == 0)
    holders.erase(unit);
}

std::vector<component_status> status_board::components() const {
  const std::lock_guard lock{mutex_};
  std::vector<component_status> listed;
  for (const auto& [name, component] : components_) {
    auto& status = listed.emplace_back(name, 0, component.connected);
    for (const auto& [unit, count] : component.holders) {
      status.holders += static_cast<std::size_t>(count);
      status.held_by.push_back(unit);
    }
  }
  return listed;
}

} // namespace troupe
