#include "troupe/test/memory_store.hpp"

#include "troupe/core/loop.hpp"

namespace troupe::test {

task<> memory_store::run(discovery::store_listener& events) {
  for (bool connected = false;; co_await events.changed.wait(loop::here().now() + ttl_ / 10)) {
    if (!*reachable_) {
      connected = false;
      events.on_failure(unreachable("the stage has cut it off"));
      continue;
    }
    renew(events);
    if (!std::exchange(connected, true))
      events.on_connected("127.0.0.1");
    write_differences(events);
  }
}

void memory_store::renew(discovery::store_listener& events) {
  const auto now = loop::here().now();
  if (std::exchange(expires_, now + ttl_) <= now) {
    ++lease_;
    events.on_listed({});
  }
  events.on_lease(lease_, now, ttl_);
}

void memory_store::write_differences(discovery::store_listener& events) {
  const auto wanted = events.wanted();
  const auto seen = events.seen();
  for (const auto& [key, entry] : seen)
    if (!wanted.contains(key))
      events.on_changed(key, std::nullopt);
  for (const auto& [key, value] : wanted)
    if (const auto old = seen.find(key); old == seen.end() || old->second.value != value)
      events.on_changed(key,
                        {{value, old == seen.end() ? ++revision_ : old->second.created, lease_}});
}

} // namespace troupe::test
