#include "troupe/lifecycle/directory.hpp"

#include "troupe/codec/traits.hpp"
#include "troupe/core/error.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

namespace troupe {

void directory::add_unit(const std::string& name, unit_entry entry) {
  const std::lock_guard lock{mutex_};
  units_.insert_or_assign(name, std::move(entry));
}

void directory::remove_unit(const std::string& name) {
  const std::lock_guard lock{mutex_};
  units_.erase(name);
}

void directory::add_component(const std::string& name, caf::actor actor) {
  const std::lock_guard lock{mutex_};
  components_.emplace(name, std::move(actor));
}

void directory::clear() {
  const std::lock_guard lock{mutex_};
  units_.clear();
  components_.clear();
}

caf::actor directory::actor_of(std::string_view unit, std::size_t instance) const {
  const std::lock_guard lock{mutex_};
  const auto& actors = find(unit).actors;
  if (instance >= actors.size())
    throw not_found(fmt::format("{} has no instance {}", quote(unit), instance));
  return actors[instance];
}

net::address directory::address_of(std::string_view unit, protocol spoken) const {
  if (const auto found = bound(unit, spoken))
    return *found;
  const std::lock_guard lock{mutex_};
  find(unit);
  throw not_found(fmt::format("{} is not listening for {}", quote(unit), name_of(spoken)));
}

std::optional<net::address> directory::bound(std::string_view unit, protocol spoken) const {
  const auto found = listener_of(unit, spoken);
  return found ? found->bound() : std::nullopt;
}

std::shared_ptr<net::listener> directory::listener_of(std::string_view unit,
                                                      protocol spoken) const {
  const std::lock_guard lock{mutex_};
  const auto found = units_.find(unit);
  return found != units_.end() && found->second.sockets ? found->second.sockets->first(spoken)
                                                        : nullptr;
}

caf::actor directory::component(std::string_view name) const {
  const std::lock_guard lock{mutex_};
  const auto found = components_.find(name);
  return found != components_.end() ? found->second : caf::actor{};
}

const directory::unit_entry& directory::find(std::string_view unit) const {
  const auto found = units_.find(unit);
  if (found == units_.end())
    throw not_found(fmt::format("no unit named {} is running", quote(unit)));
  return found->second;
}

} // namespace troupe
