#include "troupe/root/needs_check.hpp"

#include "troupe/core/wording.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

class needs_check {
public:
  explicit needs_check(const codec::reader& root) : root_(root) {}

  void run(const std::vector<unit_spec_ptr>& units) {
    for (const auto& unit : units)
      if (!units_.emplace(unit->name, entry{unit.get()}).second && root_.wants_faults())
        root_[unit->table()][unit->name].fail("has the name of a service; each unit needs its own");
    for (const auto& unit : units)
      if (auto& first = units_.at(unit->name); first.progress == visit::not_yet)
        walk(first);
  }

private:
  enum class visit : std::uint8_t { not_yet, under_way, done };

  struct entry {
    const unit_spec* unit;
    visit progress = visit::not_yet;
    std::size_t next_need = 0;
  };

  /// Depth first, with a stack of its own, since a chain may be as long as the file allows.
  void walk(entry& first) {
    std::vector path{&first};
    while (!path.empty() && root_.wants_faults()) {
      auto& at = *path.back();
      const bool more = at.next_need < at.unit->needs.size();
      at.progress = more ? visit::under_way : visit::done;
      if (!more)
        path.pop_back();
      else if (auto* next = follow(*at.unit, at.unit->needs[at.next_need++], path))
        path.push_back(next);
    }
  }

  entry* follow(const unit_spec& unit, const std::string& need, const std::vector<entry*>& path) {
    const auto fail = [&](std::string message) {
      root_[unit.table()][unit.name]["needs"].fail(std::move(message));
    };
    const auto found = units_.find(need);
    if (found == units_.end()) {
      if (root_.is_whole())
        fail(fmt::format("names {}, but no unit has that name{}", quote(need),
                         suggest_key(need, units_)));
      return nullptr;
    }
    auto& next = found->second;
    if (next.unit->singleton)
      fail(fmt::format("names {}, which is a singleton and may be running elsewhere", quote(need)));
    if (unit.autostart && !next.unit->autostart)
      fail(fmt::format("names {}, which has autostart = false", quote(need)));
    if (next.progress == visit::under_way) {
      std::string cycle;
      for (auto step = std::ranges::find(path, &next); step != path.end(); ++step)
        cycle += (*step)->unit->name + " -> ";
      fail("closes a cycle: " + cycle + need);
    }
    return next.progress == visit::not_yet ? &next : nullptr;
  }

  const codec::reader& root_;
  std::map<std::string_view, entry> units_;
};

} // namespace

void check_needs(const codec::reader& root, const std::vector<unit_spec_ptr>& units) {
  needs_check{root}.run(units);
}

} // namespace troupe
