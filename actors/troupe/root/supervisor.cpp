#include "troupe/root/supervisor.hpp"

#include "troupe/root/watchdog.hpp"
#include "troupe/unit/unit_actor.hpp"

namespace troupe {
namespace {

/// In between the root reads its mail, which would otherwise pile up.
constexpr std::size_t starts_per_turn = 256;
constexpr auto urgent = caf::message_priority::high;

/// How long an instance has to report what is due by its own clock.
constexpr duration leeway = std::chrono::seconds{1};

} // namespace

supervisor::slot::slot(supervisor& owner, std::size_t index, loop& home, caf::actor actor)
    : index(index), home(home), actor(std::move(actor)),
      alarm(owner.root_.home(), [this, &owner] { owner.on_alarm(*this); }) {}

supervisor::supervisor(pinned_actor& root, listener& events, placement place, bool configured,
                       const unique_function<loop&()>& next_loop)
    : root_(root), events_(events), place_(std::move(place)), configured_(configured),
      launch_(root.home(), [this] { start(); }),
      last_call_(root.home(), [this] { give_up_all(); }) {
  if (spec().kind != unit_kind::worker)
    place_.sockets = std::make_shared<listeners>();
  place_.all_vitals = std::make_shared<std::vector<vitals>>(spec().instances);
  const auto common = std::make_shared<const placement>(place_);
  directory::unit_entry entry{{}, place_.sockets};
  for (std::size_t index = 0; index < spec().instances; ++index) {
    auto& home = next_loop();
    auto& added = slots_.emplace_back(*this, index, home,
                                      spawn_unit(root.home_system(), home, common, index));
    root.monitor(added.actor);
    entry.actors.push_back(added.actor);
  }
  if (!spec().optional)
    place_.app->readiness.set(starting(), spec().name + " is starting");
  place_.app->board.list(spec().name, spec().kind, place_.all_vitals);
  place_.app->directory.add_unit(spec().name, std::move(entry));
}

void supervisor::start() {
  if (retired_ == slots_.size())
    return;
  const auto order = events_.admission(*this);
  for (const auto end = std::min(launched_ + starts_per_turn, slots_.size()); launched_ < end;
       ++launched_)
    if (!slots_[launched_].retired)
      prepare(slots_[launched_], order);
  if (launched_ < slots_.size())
    launch_.set(root_.home().now());
}

void supervisor::prepare(slot& fresh, const std::optional<msg::begin>& order) {
  fresh.now = state::init;
  fresh.awaits_needs = true;
  auto then = order ? release(fresh, *order) : std::nullopt;
  if (!then)
    awaiting_.push_back(&fresh);
  root_.send<urgent>(fresh.actor, msg::prepare{std::move(then)});
}

void supervisor::admit() {
  // What a retired instance has waited for may be gone.
  std::erase_if(awaiting_, [](const slot* each) { return each->retired; });
  const auto order = awaiting_.empty() ? std::nullopt : events_.admission(*this);
  if (!order)
    return;
  std::erase_if(awaiting_, [&](slot* each) {
    if (auto own = release(*each, *order))
      root_.send<urgent>(each->actor, std::move(*own));
    return !each->awaits_needs;
  });
}

/// What to tell an instance that waits for its needs; empty if it does not, or has to wait on.
std::optional<msg::begin> supervisor::release(slot& waiting, const msg::begin& order) {
  // One failure is enough to show that a need is still being tried; after that, it just waits.
  const bool passing = order.refusal && order.refusal->kind() == error_kind::unreachable;
  if ((passing && waiting.settled) || !std::exchange(waiting.awaits_needs, false))
    return std::nullopt;
  const auto deadline = after(root_.home().now(), spec().start_timeout);
  waiting.alarm.set(after(after(deadline, spec().ready_timeout), leeway));
  return msg::begin{order.refusal, deadline};
}

void supervisor::resettle(unit_spec_ptr fresh) {
  place_.spec = std::move(fresh);
  for (const auto& each : slots_)
    if (!each.retired)
      root_.send<urgent>(each.actor, msg::resettle{spec().settings});
}

void supervisor::retire(const msg::retire& order) {
  retiring_ = true;
  for (auto& each : slots_)
    retire(each, order);
}

void supervisor::retire(slot& leaving, const msg::retire& order) {
  leaving.awaits_needs = false;
  if (!std::exchange(leaving.retired, true))
    ++retired_;
  if (leaving.gone)
    return;
  root_.send<urgent>(leaving.actor, order);
  leaving.alarm.set(after(order.deadline, leeway));
}

void supervisor::on_moved(slot& moved, const msg::moved& news) {
  if (std::exchange(moved.now, news.what.to) == state::ready)
    --ready_;
  moved.awaits_needs = false;
  moved.step.clear();
  if (moved.now != state::pending && !moved.retired)
    moved.alarm.cancel();
  // Only now, since a failure that has ended the hook's checks must show first.
  if (moved.now == state::stopping && spec().type->has_ready_hook)
    place_.app->readiness.clear({readiness::source::hook, spec().name, moved.index});
  if (moved.now == state::ready)
    on_ready(moved);
  else if (news.cause)
    on_error(moved, *news.cause);
  else if (moved.now == state::stopped && moved.failure && !moved.retired && !doomed_)
    on_stopped(moved);
  else if (moved.now == state::stopped && spec().singleton && !moved.retired && !doomed_)
    moved.alarm.set(root_.home().now()); // It has stepped down, and stands again.
}

void supervisor::on_standing(slot& waiting) {
  if (waiting.retired)
    return;
  waiting.alarm.cancel();
  waiting.failure.reset();
  start_failure_.reset();
  publish(waiting, std::nullopt);
  settle(waiting);
}

void supervisor::on_alarm(slot& due) {
  if (due.now == state::stopped && !due.retired) {
    prepare(due, events_.admission(*this));
    return;
  }
  // One that has not even begun is not to blame, and may be tried again.
  const auto& kind = due.now == state::init && !due.retired ? unreachable : timed_out;
  const auto cause =
      kind(fmt::format("it has not {} in time: stuck on {}", due.retired ? "stopped" : "started",
                       watchdog::describe(due.home)));
  root_.log().about(spec().name, due.index).error({{"event", "overrun"}}, "{}", cause.message());
  if (!due.retired && !due.has_been_ready) {
    place_.app->board.show_failed(spec().name, due.index, cause.message());
    on_error(due, cause);
  }
  events_.on_overdue(*this, cause);
}

void supervisor::on_ready(slot& ready) {
  ++ready_;
  if (doomed_ && ready.failure)
    return; // It was overdue.
  ready.failure.reset();
  if (!std::exchange(ready.has_been_ready, true)) {
    ready.delays = {};
    if (++started_ == slots_.size())
      start_failure_.reset();
  }
  ready.delays.succeeded(root_.home().now());
  publish(ready, std::nullopt);
  settle(ready);
}

void supervisor::on_error(slot& failed, const error& cause) {
  failed.failure = std::make_unique<const error>(cause);
  publish(failed, fmt::format("{} has failed: {}", spec().name, cause.message()));
  if (failed.has_been_ready || failed.retired)
    return;
  const auto policy = spec().restart;
  if (!doomed_ || !start_failure_)
    start_failure_ = cause;
  doomed_ |= policy == restart_policy::never || !configured_ ||
             (cause.kind() != error_kind::unreachable && policy != restart_policy::always);
  settle(failed);
}

void supervisor::on_stopped(slot& failed) {
  const auto delay = failed.delays.failed(root_.home());
  const bool exhausted = failed.has_been_ready && failed.delays.exhausted();
  if (exhausted || spec().restart == restart_policy::never) {
    give_up(failed, "it has failed");
    if (exhausted)
      events_.on_exhausted(*this);
    events_.on_health(*this);
    return;
  }
  root_.log()
      .about(spec().name, failed.index)
      .warn({{"event", "restart"}}, "starts again in {}",
            format_duration(std::chrono::round<std::chrono::milliseconds>(delay)));
  failed.alarm.set(root_.home().now() + delay);
}

void supervisor::settle(slot& done) {
  if (!std::exchange(done.settled, true))
    ++settled_;
  // The other instances get a moment, so that each can show its own failure.
  if (doomed_ && is_settled())
    give_up_all();
  else if (doomed_)
    last_call_.set_by(root_.home().now() + leeway);
  if (start_failure_ || is_settled())
    events_.on_health(*this);
}

void supervisor::give_up_all() {
  last_call_.cancel();
  for (auto& each : slots_)
    if (!each.retired)
      give_up(each, "the unit has failed to start");
}

void supervisor::give_up(slot& failed, std::string reason) {
  const auto now = root_.home().now();
  retire(failed, {std::move(reason), now, after(now, place_.stop_timeout)});
}

void supervisor::on_gone(slot& ended) {
  ended.gone = true;
  ended.actor = nullptr;
  ended.alarm.cancel();
  if (++gone_ < slots_.size())
    return;
  place_.app->directory.remove_unit(spec().name);
  // The socket is still open if an instance had to be left on a loop that is stuck.
  if (place_.sockets)
    place_.sockets->refuse_all();
}

error supervisor::cannot_start(const error& cause) const {
  return {cause.kind(), cause.code(),
          fmt::format("{} cannot start: {}", spec().name, cause.message())};
}

void supervisor::withdraw() {
  for (auto& each : slots_)
    publish(each, std::nullopt);
}

void supervisor::publish(slot& about, std::optional<std::string> problem) {
  if (spec().optional || (problem && retiring_))
    return;
  auto& board = place_.app->readiness;
  const bool had_problem = std::exchange(about.has_problem, problem.has_value());
  if (problem)
    board.set({readiness::source::unit, spec().name, about.index}, std::move(*problem));
  else if (had_problem)
    board.clear({readiness::source::unit, spec().name, about.index});
  if (!std::exchange(about.is_published, true) && ++published_ == slots_.size())
    board.clear(starting());
}

/// One entry stands for all the instances that have nothing else to show yet.
readiness::subject supervisor::starting() const {
  return {readiness::source::unit, spec().name, slots_.size()};
}

} // namespace troupe
