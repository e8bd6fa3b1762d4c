#include "troupe/root/supervisor.hpp"

#include "troupe/unit/unit_actor.hpp"

namespace troupe {
namespace {

constexpr auto urgent = caf::message_priority::high;

} // namespace

supervisor::slot::slot(supervisor& owner, std::size_t index, loop& home, caf::actor actor)
    : index(index), home(home), actor(std::move(actor)),
      restart(owner.root_.home(), [this, &owner] {
        owner.prepare(*this);
        owner.admit();
      }) {}

supervisor::supervisor(pinned_actor& root, listener& events, placement place, bool configured,
                       const unique_function<loop&()>& next_loop)
    : root_(root), events_(events), place_(std::move(place)), configured_(configured) {
  if (const auto& http = spec().http)
    place_.listener = std::make_shared<net::listener>(http->listen);
  directory::unit_entry entry{{}, place_.listener};
  for (; place_.index < spec().instances; ++place_.index) {
    auto& home = next_loop();
    auto& added = slots_.emplace_back(*this, place_.index, home,
                                      spawn_unit(root.home_system(), home, place_));
    root.monitor(added.actor);
    entry.actors.push_back(added.actor);
    publish(added, spec().name + " is starting");
  }
  place_.app->board.list(spec().name, spec().kind, slots_.size());
  place_.app->directory.add_unit(spec().name, std::move(entry));
}

void supervisor::start() {
  for (auto& each : slots_)
    prepare(each);
  admit();
}

void supervisor::prepare(slot& fresh) {
  fresh.now = state::init;
  fresh.awaits_needs = true;
  awaiting_.push_back(&fresh);
  root_.send<urgent>(fresh.actor, msg::prepare{});
}

void supervisor::admit() {
  const auto order = awaiting_.empty() ? std::nullopt : events_.admission(*this);
  if (!order)
    return;
  // One failure is enough to show that a need is still being tried; after that, it just waits.
  const bool passing = order->refusal && order->refusal->kind() == error_kind::unreachable;
  std::erase_if(awaiting_, [&](slot* each) {
    if (each->awaits_needs && passing && each->settled)
      return false;
    if (std::exchange(each->awaits_needs, false))
      root_.send<urgent>(each->actor, *order);
    return true;
  });
}

void supervisor::retire(const msg::retire& order) {
  retiring_ = true;
  for (auto& each : slots_)
    retire(each, order);
}

void supervisor::retire(slot& leaving, const msg::retire& order) {
  leaving.awaits_needs = false;
  leaving.restart.cancel();
  if (!std::exchange(leaving.retired, true))
    ++retired_;
  if (!leaving.gone)
    root_.send<urgent>(leaving.actor, order);
}

void supervisor::on_moved(slot& moved, const msg::moved& news) {
  if (std::exchange(moved.now, news.what.to) == state::ready)
    --ready_;
  moved.awaits_needs = false;
  moved.step.clear();
  if (moved.now == state::ready) {
    on_ready(moved);
  } else if (news.cause) {
    moved.failure = news.cause;
    publish(moved, fmt::format("{} has failed: {}", spec().name, news.cause->message()));
  } else if (moved.now == state::stopped && moved.failure && !moved.retired) {
    on_failed(moved, error{*moved.failure});
  }
}

void supervisor::on_ready(slot& ready) {
  ++ready_;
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

void supervisor::on_failed(slot& failed, const error& cause) {
  const auto policy = spec().restart;
  const auto delay = failed.delays.failed(root_.home());
  bool again = policy != restart_policy::never;
  if (!failed.has_been_ready) {
    again = again && configured_ &&
            (cause.kind() == error_kind::unreachable || policy == restart_policy::always);
    if (!doomed_)
      start_failure_ = cause;
    doomed_ |= !again;
  } else if (!again || failed.delays.exhausted()) {
    give_up(failed, cause.message());
    if (std::exchange(again, false))
      events_.on_exhausted(*this);
  }
  if (again && !failed.retired) {
    root_.log()
        .about(spec().name, failed.index)
        .warn({{"event", "restart"}}, "starts again in {}",
              format_duration(std::chrono::round<std::chrono::milliseconds>(delay)));
    failed.restart.set(root_.home().now() + delay);
  }
  settle(failed);
}

void supervisor::settle(slot& done) {
  if (!std::exchange(done.settled, true))
    ++settled_;
  if (!is_settled())
    return;
  if (doomed_ && !is_lost())
    for (auto& each : slots_)
      give_up(each, "another instance has failed to start");
  events_.on_health(*this);
}

void supervisor::give_up(slot& failed, std::string reason) {
  const auto now = root_.home().now();
  retire(failed, {std::move(reason), now, after(now, place_.stop_timeout)});
}

void supervisor::on_gone(slot& ended) {
  ended.gone = true;
  ended.actor = nullptr;
  ended.restart.cancel();
  if (++gone_ < slots_.size())
    return;
  place_.app->directory.remove_unit(spec().name);
  // The socket is still open if an instance had to be left on a loop that is stuck.
  if (place_.listener)
    place_.listener->refuse_all();
}

void supervisor::withdraw() {
  for (const auto& each : slots_)
    publish(each, std::nullopt);
}

void supervisor::publish(const slot& about, std::optional<std::string> problem) const {
  if (spec().optional)
    return;
  readiness::subject self{readiness::source::unit, spec().name, about.index};
  if (!problem)
    place_.app->readiness.clear(self);
  else if (!retiring_)
    place_.app->readiness.set(std::move(self), std::move(*problem));
}

} // namespace troupe
