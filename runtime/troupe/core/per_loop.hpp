#pragma once

#include "troupe/core/loop.hpp"

namespace troupe {

/// One `T` for each loop that asks, found without a lock. It keeps those loops from being freed.
template <class T>
class per_loop {
public:
  per_loop() = default;
  per_loop(const per_loop&) = delete;
  per_loop& operator=(const per_loop&) = delete;

  ~per_loop() {
    for (auto* each = first_.load(); each != nullptr;)
      delete std::exchange(each, each->next);
  }

  /// That of the caller's loop. `make(index)` makes it, where each loop has another index.
  template <class Make>
  T& here(Make make) {
    auto& home = loop::here();
    for (auto* each = first_.load(std::memory_order_acquire); each != nullptr; each = each->next)
      if (each->home.get() == &home)
        return each->value;
    auto* added = new entry{home.shared_from_this(), make(count_++), first_.load()};
    while (!first_.compare_exchange_weak(added->next, added)) {
    }
    return added->value;
  }

  /// Calls `visit(loop&, T&)` for each, on the caller's thread.
  template <class Visit>
  void for_each(Visit visit) {
    for (auto* each = first_.load(); each != nullptr; each = each->next)
      visit(*each->home, each->value);
  }

private:
  struct entry {
    std::shared_ptr<loop> home;
    T value;
    entry* next;
  };

  std::atomic<entry*> first_ = nullptr;
  std::atomic<std::size_t> count_ = 0;
};

} // namespace troupe
