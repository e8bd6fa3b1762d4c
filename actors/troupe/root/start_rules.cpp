#include "troupe/root/start_rules.hpp"

namespace troupe {

std::optional<std::string> start_rules::on_health(const supervisor& changed) {
  const auto& spec = changed.spec();
  const auto& failure = changed.start_failure();
  if (failure && !first_failure_)
    first_failure_ = changed.cannot_start(*failure);
  if (failure || changed.is_settled())
    settle(spec.name);

  has_started_ |= !failure && changed.has_started();
  if (failure && (spec.restart != restart_policy::always || changed.is_lost()))
    failed_.insert(spec.name);
  else
    failed_.erase(spec.name);
  if (failure && fail_fast_)
    return spec.name + " has failed to start, and runtime.fail_fast is set";
  if (failure && !has_started_ && failed_.size() == essential_)
    return essential_ == 1 ? spec.name + " has failed to start" : "every unit has failed to start";
  return std::nullopt;
}

void start_rules::on_removed(const std::string& name) {
  failed_.erase(name);
  settle(name);
}

void start_rules::settle(const std::string& name) {
  if (unsettled_.erase(name) > 0)
    conclude();
}

void start_rules::conclude() {
  if (unsettled_.empty())
    finish(first_failure_ ? result<>{*first_failure_} : result<>{});
}

void start_rules::finish(const result<>& outcome) {
  if (done_)
    std::exchange(done_, {})(outcome);
}

} // namespace troupe
