#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace troupe {

/// Which units may stop when. One waits for the units that use it; those that use each other in a
/// cycle form a group, and stop together.
class stop_order {
public:
  /// For each unit that is used, those that use it.
  using user_map = std::map<std::string, std::set<std::string>, std::less<>>;

  struct group {
    std::vector<std::string> members;
    bool is_cycle = false;
  };

  /// Names in `users` that are not among `units` are ignored.
  stop_order(std::vector<std::string> units, std::initializer_list<const user_map*> users);

  /// The groups that nobody else uses.
  std::vector<const group*> first() const;

  /// The groups that may stop now that `unit` has.
  std::vector<const group*> after(const std::string& unit);

private:
  using edge_lists = std::vector<std::vector<std::size_t>>;

  std::size_t index_of(const std::string& unit) const;
  void find_groups(const edge_lists& used_by);

  /// Sorted.
  std::vector<std::string> units_;
  edge_lists uses_;
  std::vector<std::size_t> group_of_;
  std::vector<group> groups_;
  /// For each group, how many uses from outside it are left.
  std::vector<std::size_t> waits_for_;
};

} // namespace troupe
