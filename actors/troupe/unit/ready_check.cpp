#include "troupe/unit/ready_check.hpp"

namespace troupe {
namespace {

constexpr duration period = std::chrono::seconds{1};

} // namespace

ready_check::ready_check(seat& place, unit& object, task_group& hooks, callback on_first)
    : seat_(place), object_(object), hooks_(hooks), on_first_(std::move(on_first)),
      timer_(place.actor.home(), [this] { on_timer(); }) {}

void ready_check::start() {
  auto& home = seat_.actor.home();
  timer_.set(after(home.now(), seat_.spec->ready_timeout));
  running_ = hooks_.add("the ready hook");
  running_->start([this] { return object_.ready(); },
                  [this, &home](const std::exception_ptr& failure) {
                    const bool late = std::exchange(running_, nullptr)->cancel_requested();
                    if (stopped_)
                      return;
                    timer_.set(home.now() + period);
                    if (!late)
                      conclude(failure ? std::optional{to_error(failure).message()} : std::nullopt);
                  });
}

void ready_check::stop() {
  stopped_ = true;
  timer_.cancel();
}

void ready_check::on_timer() {
  if (!running_) {
    start();
    return;
  }
  running_->cancel();
  conclude("its ready hook took longer than " + format_duration(seat_.spec->ready_timeout));
}

void ready_check::conclude(std::optional<std::string> problem) {
  if (problem != problem_) {
    problem_ = std::move(problem);
    const readiness::subject self{readiness::source::hook, seat_.spec->name, seat_.index};
    if (problem_)
      seat_.actor.log().warn({{"event", "unready"}}, "is not ready: {}", *problem_);
    else
      seat_.actor.log().info("passes its ready hook again");
    if (problem_ && !seat_.spec->optional)
      seat_.app->readiness.set(self, fmt::format("{} is not ready: {}", self.name, *problem_));
    else
      seat_.app->readiness.clear(self);
  }
  if (on_first_)
    std::exchange(on_first_, {})();
}

} // namespace troupe
