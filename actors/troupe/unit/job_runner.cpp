#include "troupe/unit/job_runner.hpp"

namespace troupe {

job_runner::interval::interval(job_runner& owner, duration period, task_function work)
    : period(period), work(std::move(work)),
      alarm(owner.home(), [this, &owner] { owner.fire(*this); }) {}

void job_runner::add(task_function work) {
  if (closed_)
    throw unavailable("the unit has stopped, so it takes no job");
  if (running_.size() >= limit_)
    throw overloaded("overloaded: too many jobs are waiting");
  running_.queue("a job", std::move(work));
}

void job_runner::add_interval(duration period, task_function work) {
  if (timers_ == timers::cleared)
    return;
  auto& added = intervals_.emplace_back(*this, period, std::move(work));
  if (timers_ == timers::running)
    added.alarm.set(added.due = after(home().now(), period));
}

void job_runner::start_timers() {
  timers_ = timers::running;
  for (auto& each : intervals_)
    each.alarm.set(each.due = after(home().now(), each.period));
}

void job_runner::clear_timers() {
  timers_ = timers::cleared;
  for (auto& each : intervals_)
    each.alarm.cancel();
}

void job_runner::close() {
  closed_ = true;
  if (!running_.owner().has_abandoned())
    intervals_.clear();
}

void job_runner::fire(interval& due) {
  // It keeps its beat, and skips the turns that it was too late for.
  const auto missed = (home().now() - due.due) / due.period;
  due.alarm.set(due.due = after(due.due + missed * due.period, due.period));
  if (std::exchange(due.busy, true))
    return;
  running_.spawn(
      "an interval", [&due] { return due.work(); },
      [this, &due](const std::exception_ptr& failure) {
        due.busy = false;
        if (failure && !(timers_ == timers::cleared && is_cancellation(failure)))
          running_.owner().report("an interval", failure);
      });
}

} // namespace troupe
