#include "troupe/lifecycle/readiness.hpp"

#include "troupe/core/wording.hpp"

#include <ranges>

namespace troupe {

void readiness::watch(std::function<void(milestone)> watcher) {
  const std::lock_guard lock{mutex_};
  watcher_ = std::move(watcher);
}

void readiness::leave() {
  const std::lock_guard lock{mutex_};
  if (!leaving.exchange(true) && watcher_)
    watcher_(milestone::leaving);
}

void readiness::set(subject about, std::string problem) {
  const std::lock_guard lock{mutex_};
  problems_.insert_or_assign(std::move(about), std::move(problem));
}

void readiness::clear(const subject& about) {
  const std::lock_guard lock{mutex_};
  problems_.erase(about);
  if (problems_.empty() && !leaving && !std::exchange(has_been_ready_, true) && watcher_)
    watcher_(milestone::ready);
}

std::optional<std::string> readiness::unready() const {
  if (leaving)
    return "shutting down";
  const std::lock_guard lock{mutex_};
  if (problems_.empty())
    return std::nullopt;
  return brief(problems_ | std::views::values, "; ");
}

} // namespace troupe
