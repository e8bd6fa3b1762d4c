#pragma once

#include "troupe/lifecycle/listeners.hpp"

#include <caf/actor.hpp>

#include <map>

namespace troupe {

/// Finds units and components by name. Any thread may call it.
class directory {
public:
  struct unit_entry {
    std::vector<caf::actor> actors;
    /// Null for a worker.
    std::shared_ptr<listeners> sockets;
  };

  void add_unit(const std::string& name, unit_entry entry);
  void remove_unit(const std::string& name);
  void add_component(const std::string& name, caf::actor actor);
  void clear();

  /// Throw `not_found`.
  caf::actor actor_of(std::string_view unit, std::size_t instance) const;
  net::address address_of(std::string_view unit, protocol spoken) const;

  /// Like `address_of`, but empty instead of throwing.
  std::optional<net::address> bound(std::string_view unit, protocol spoken) const;

  /// Its first for that protocol; null if there is none.
  std::shared_ptr<net::listener> listener_of(std::string_view unit, protocol spoken) const;

  /// Null if none of that name is configured.
  caf::actor component(std::string_view name) const;

private:
  const unit_entry& find(std::string_view unit) const;

  mutable std::mutex mutex_;
  std::map<std::string, unit_entry, std::less<>> units_;
  std::map<std::string, caf::actor, std::less<>> components_;
};

} // namespace troupe
