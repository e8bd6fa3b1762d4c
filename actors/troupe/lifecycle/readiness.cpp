#include "troupe/lifecycle/readiness.hpp"

#include "troupe/core/text.hpp"

#include <ranges>

namespace troupe {

void readiness::set(subject about, std::string problem) {
  const std::lock_guard lock{mutex_};
  problems_.insert_or_assign(std::move(about), std::move(problem));
}

void readiness::clear(const subject& about) {
  const std::lock_guard lock{mutex_};
  problems_.erase(about);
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
