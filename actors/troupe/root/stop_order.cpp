#include "troupe/root/stop_order.hpp"

#include <algorithm>
#include <utility>

namespace troupe {
namespace {

/// Appends all that `start` leads to and that is not `seen`, each after those that it leads to. It
/// has a stack of its own, since a chain may be as long as the config allows.
void walk_from(std::size_t start, const std::vector<std::vector<std::size_t>>& edges,
               std::vector<bool>& seen, std::vector<std::size_t>& finished) {
  if (seen[start])
    return;
  seen[start] = true;
  for (std::vector path{std::pair{start, std::size_t{}}}; !path.empty();) {
    auto& [at, followed] = path.back();
    if (followed == edges[at].size()) {
      finished.push_back(at);
      path.pop_back();
    } else if (const auto next = edges[at][followed++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
}

} // namespace

stop_order::stop_order(std::vector<std::string> units, std::initializer_list<const user_map*> users)
    : units_(std::move(units)), uses_(units_.size()), group_of_(units_.size()) {
  std::ranges::sort(units_);
  edge_lists used_by(units_.size());
  for (const auto* map : users)
    for (const auto& [name, its_users] : *map)
      for (const auto& each : its_users)
        if (const auto used = index_of(name), user = index_of(each);
            std::max(used, user) < units_.size()) {
          uses_[user].push_back(used);
          used_by[used].push_back(user);
        }
  find_groups(used_by);
  waits_for_.resize(groups_.size());
  for (std::size_t user = 0; user < units_.size(); ++user)
    for (const auto used : uses_[user])
      if (group_of_[used] == group_of_[user])
        groups_[group_of_[used]].is_cycle = true;
      else
        ++waits_for_[group_of_[used]];
}

/// Kosaraju's way to the strongly connected components.
void stop_order::find_groups(const edge_lists& used_by) {
  std::vector<bool> seen(units_.size());
  std::vector<std::size_t> finished;
  for (auto unit = units_.size(); unit-- > 0;)
    walk_from(unit, uses_, seen, finished);
  seen.assign(units_.size(), false);
  for (std::vector<std::size_t> members; !finished.empty(); finished.pop_back(), members.clear()) {
    walk_from(finished.back(), used_by, seen, members);
    if (!members.empty())
      groups_.emplace_back();
    for (const auto each : members) {
      group_of_[each] = groups_.size() - 1;
      groups_.back().members.push_back(units_[each]);
    }
  }
}

std::vector<const stop_order::group*> stop_order::first() const {
  std::vector<const group*> free;
  for (std::size_t i = 0; i < groups_.size(); ++i)
    if (waits_for_[i] == 0)
      free.push_back(&groups_[i]);
  return free;
}

std::vector<const stop_order::group*> stop_order::after(const std::string& unit) {
  std::vector<const group*> free;
  const auto user = index_of(unit);
  if (user == units_.size())
    return free;
  for (const auto used : std::exchange(uses_[user], {}))
    if (const auto its = group_of_[used]; its != group_of_[user] && --waits_for_[its] == 0)
      free.push_back(&groups_[its]);
  return free;
}

std::size_t stop_order::index_of(const std::string& unit) const {
  const auto found = std::ranges::lower_bound(units_, unit);
  return found != units_.end() && *found == unit ? static_cast<std::size_t>(found - units_.begin())
                                                 : units_.size();
}

} // namespace troupe
