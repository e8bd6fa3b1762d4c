#include "troupe/lifecycle/listeners.hpp"

namespace troupe {

std::shared_ptr<net::listener> listeners::at(protocol spoken, const net::address& wanted,
                                             std::shared_ptr<const descriptor> inherited) {
  const std::lock_guard lock{mutex_};
  for (const auto& each : entries_)
    if (each.spoken == spoken && each.wanted == wanted)
      return each.shared;
  return entries_
      .emplace_back(spoken, wanted, std::make_shared<net::listener>(wanted, std::move(inherited)))
      .shared;
}

std::shared_ptr<net::listener> listeners::first(protocol spoken) const {
  const std::lock_guard lock{mutex_};
  const auto found = std::ranges::find(entries_, spoken, &entry::spoken);
  return found != entries_.end() ? found->shared : nullptr;
}

void listeners::refuse_all() {
  const std::lock_guard lock{mutex_};
  for (const auto& each : entries_)
    each.shared->refuse_all();
}

} // namespace troupe
