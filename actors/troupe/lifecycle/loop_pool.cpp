#include "troupe/lifecycle/loop_pool.hpp"

#include <algorithm>

namespace troupe {

loop& loop_pool::deal(std::size_t count) {
  const std::lock_guard lock{mutex_};
  const auto turn = dealt_ % count;
  if (turn == workers_.size())
    workers_.push_back(&start(fmt::format("loop-{}", turn)));
  ++dealt_;
  return *workers_[turn];
}

std::vector<std::shared_ptr<loop>> loop_pool::all() const {
  const std::lock_guard lock{mutex_};
  return all_;
}

bool loop_pool::is_current() const {
  const std::lock_guard lock{mutex_};
  const auto* current = loop::current();
  return (current != observers_ || host_.is_virtual()) &&
         std::ranges::any_of(all_, [&](const auto& each) { return each.get() == current; });
}

bool loop_pool::is_observers() const {
  const std::lock_guard lock{mutex_};
  return observers_ != nullptr && loop::current() == observers_;
}

loop& loop_pool::named(loop*& slot, std::string_view name) {
  const std::lock_guard lock{mutex_};
  if (slot == nullptr)
    slot = &start(std::string{name});
  return *slot;
}

loop& loop_pool::start(std::string name) {
  return *all_.emplace_back(
      loop::start(host_, std::move(name), [log = log_](const std::exception_ptr& failure) {
        log.fault("a callback", failure);
      }));
}

} // namespace troupe
