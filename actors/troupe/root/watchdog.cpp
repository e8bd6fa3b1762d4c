#include "troupe/root/watchdog.hpp"

#include "troupe/core/wording.hpp"

namespace troupe {
namespace {

constexpr metric_definition lag{
    metric_kind::histogram, "troupe_loop_lag_seconds",
    "How long work that is posted to a loop waits, sampled four times a second.", latency_buckets};

} // namespace

watchdog::watchdog(std::shared_ptr<app_context> app,
                   unique_function<std::vector<std::string>(const loop&)> affected)
    : app_(std::move(app)), affected_(std::move(affected)), home_(app_->loops.control()),
      timer_(home_, [this] { ping(); }) {
  timer_.set(home_.now() + period);
}

void watchdog::ping() {
  const auto now = home_.now();
  timer_.set(now + period);
  for (auto loops = app_->loops.all(); pulses_.size() < loops.size();) {
    const auto& added = loops[pulses_.size()];
    const metric_label name[] = {{"loop", added->name()}};
    pulses_.push_back(std::make_shared<pulse>(added, app_->metrics.cell(lag, {}, name).cell));
  }
  for (const auto& each : pulses_)
    check(each, now);
}

void watchdog::check(const std::shared_ptr<pulse>& each, time_point now) {
  auto& watched = *each->watched;
  const readiness::subject about{readiness::source::loop, watched.name()};
  if (const auto answered = each->answered.load(); answered != never) {
    if (std::exchange(each->reported, false)) {
      app_->log.warn(
          {{"event", "unblocked"}}, "{} turns again, after {}", watched.name(),
          format_duration(std::chrono::round<std::chrono::milliseconds>(answered - each->sent)));
      app_->readiness.clear(about);
    }
    each->sent = now;
    each->answered = never;
    watched.post([answer = std::weak_ptr{each}, now] {
      if (const auto kept = answer.lock()) {
        const auto answered = kept->watched->now();
        kept->lag->observe_alone(std::chrono::duration<double>{answered - now}.count());
        kept->answered = answered;
      }
    });
  } else if (now - each->sent >= patience - period && !std::exchange(each->reported, true)) {
    // It has been up to one period longer than the ping has waited.
    const auto running = watched.running();
    app_->log.about(running.owner != nullptr ? running.owner : "")
        .warn({{"event", "blocked"}}, "blocked for {}: {}", format_duration(patience),
              describe(watched));
    if (const auto units = affected_(watched); !units.empty())
      app_->readiness.set(
          about, fmt::format("{} cannot answer: blocked on {}", brief(units), describe(watched)));
  }
}

bool watchdog::is_silent_since(const loop& watched, time_point moment) const {
  return std::ranges::any_of(pulses_, [&](const auto& each) {
    return each->watched.get() == &watched && each->answered.load() == never &&
           each->sent <= moment;
  });
}

std::string watchdog::describe(const loop& stuck) {
  const auto running = stuck.running();
  if (running.owner == nullptr || running.what == nullptr)
    return stuck.name();
  return fmt::format("{}, in {} of {}", stuck.name(), running.what, running.owner);
}

} // namespace troupe
