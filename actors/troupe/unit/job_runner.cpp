#include "troupe/unit/job_runner.hpp"

#include "troupe/core/timer.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/unit/candidacy.hpp"

namespace troupe {

class job_runner::interval final : public recurring {
public:
  interval(job_runner& owner, duration period, task_function work)
      : owner_(owner), period_(period), work_(std::move(work)), alarm_(home(), [this] { fire(); }) {
  }

  void start() override { alarm_.set(due_ = after(home().now(), period_)); }
  void stop() noexcept override { alarm_.cancel(); }

private:
  loop& home() const noexcept { return owner_.running_.owner().home(); }

  void fire() {
    // It keeps its beat, and skips the turns that it was too late for.
    const auto missed = (home().now() - due_) / period_;
    alarm_.set(due_ = after(due_ + missed * period_, period_));
    if (!owner_.may_begin() || std::exchange(busy_, true))
      return;
    owner_.running_.spawn(
        "an interval", [this] { return work_(); },
        [this](const std::exception_ptr& failure) {
          busy_ = false;
          if (failure && !(owner_.timers_ == timers::cleared && is_cancellation(failure)))
            owner_.running_.owner().report("an interval", failure);
        });
  }

  job_runner& owner_;
  duration period_;
  task_function work_;
  time_point due_;
  bool busy_ = false;
  timer alarm_;
};

bool job_runner::may_begin() const {
  return office == nullptr || office->leads();
}

void job_runner::add(task_function work) {
  if (closed_)
    throw unavailable("the unit has stopped, so it takes no job");
  if (running_.size() >= limit_)
    throw overloaded("overloaded: too many jobs are waiting");
  running_.queue("a job", std::move(work));
}

void job_runner::add_interval(duration period, task_function work) {
  add_recurring(std::make_unique<interval>(*this, period, std::move(work)));
}

void job_runner::add_recurring(std::unique_ptr<recurring> added) {
  if (timers_ == timers::cleared)
    return;
  if (const auto name = added->name();
      !name.empty() && std::ranges::contains(recurring_, name, &recurring::name))
    throw conflict("there is a cron job named " + quote(name) + " already");
  recurring_.push_back(std::move(added));
  if (timers_ == timers::running)
    recurring_.back()->start();
}

void job_runner::start_timers() {
  timers_ = timers::running;
  for (const auto& each : recurring_)
    each->start();
}

void job_runner::clear_timers() {
  timers_ = timers::cleared;
  for (const auto& each : recurring_)
    each->stop();
}

void job_runner::close() {
  closed_ = true;
  if (!running_.owner().has_abandoned())
    recurring_.clear();
}

} // namespace troupe
