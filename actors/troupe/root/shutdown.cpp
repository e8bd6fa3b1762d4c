#include "troupe/root/shutdown.hpp"

#include "troupe/core/text.hpp"

namespace troupe {
namespace {

using namespace std::chrono_literals;

/// For observers to hear the last transitions, and for plain actors to end.
constexpr duration last_wait = 1s;

/// Enough for its replies to go out. A reader that is behind is cut off.
constexpr duration node_time = 300ms;

} // namespace

shutdown::shutdown(tree& whole, std::string reason, notice warning,
                   std::function<std::size_t()> stragglers)
    : tree_(whole), reason_(std::move(reason)), stragglers_(std::move(stragglers)),
      notice_ends_(warning == notice::give && whole.units.has_served()
                       ? after(now(), whole.layout->shutdown.notice)
                       : now()),
      deadline_(after(now(), whole.layout->shutdown.timeout)),
      budget_(whole.root.home(), whole.changed) {}

task<outcome> shutdown::run() {
  co_await give_notice();
  co_await stop_units();
  co_await stop_components();
  co_await stop_node();
  co_await tree_.membership.disconnect(
      std::clamp(deadline_, now() + last_wait / 10, now() + last_wait));
  co_await stop_monitor();
  co_await flush_traces();
  co_await await_plain_actors();
  for (auto& failure : tree_.units.failures())
    tree_.record(exit_status::failed, std::move(failure));
  tree_.result.reason = reason_;
  co_return tree_.result;
}

void shutdown::end_notice() {
  notice_ends_ = std::min(notice_ends_, now());
  tree_.changed.notify();
}

void shutdown::hurry() {
  end_notice();
  deadline_ = std::min(deadline_, now() + hurried_time);
  if (!budget_.is_open())
    return;
  budget_.open(now(), deadline_);
  tree_.units.retire_now(order(), true);
}

task<> shutdown::give_notice() {
  tree_.app->readiness.leave();
  tree_.app->cluster->begin_leaving();
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(notice_ends_ - now());
  tree_.app->log.info({{"event", "shutdown"}, {"reason", reason_}}, "shutting down{}: {}",
                      left > 0s ? " after a notice of " + format_duration(left) : "", reason_);
  while (now() < notice_ends_)
    co_await tree_.changed.wait(notice_ends_);
}

task<> shutdown::stop_units() {
  auto& units = tree_.units;
  const auto stopped = [&] { return units.only_node_is_left(); };
  budget_.open(now(), deadline_);
  units.retire_in_order([this] { return order(); });
  tree_.watch_progress();
  if (co_await budget_.until(stopped, mark::work))
    co_return;
  units.retire_now(order(), false);
  if (co_await budget_.until(stopped, mark::last_ping))
    co_return;
  tree_.watchdog.ping();
  const auto pinged = now();
  if (co_await budget_.until(stopped, mark::stuck_loops))
    co_return;
  co_await abandon_loops(pinged);
  if (!co_await budget_.until(stopped, mark::last_units))
    co_await abandon_loops(never);
}

/// With `never`, every loop that still has a unit.
task<> shutdown::abandon_loops(time_point silent_since) {
  for (const auto& each : tree_.app->loops.all()) {
    const auto is_here = [&](const auto& place) { return &place.slot->home == each.get(); };
    if ((silent_since == never || tree_.watchdog.is_silent_since(*each, silent_since)) &&
        std::ranges::any_of(tree_.units.live(), is_here)) {
      each->halt();
      co_await tree_.root.catch_up();
      tree_.abandon(*each);
    }
  }
}

task<> shutdown::stop_components() {
  for (const auto& [id, component] : tree_.components)
    tree_.root.send(component, msg::retire{reason_, now(), budget_.at(mark::last_units)});
  if (co_await budget_.until([this] { return tree_.components.empty(); }, mark::end))
    co_return;
  auto& stuck = tree_.app->loops.components();
  const auto text = "abandoned the components: stuck on " + watchdog::describe(stuck);
  stuck.halt();
  tree_.overrun(text);
  keep_forever(std::make_shared<decltype(tree_.components)>(tree_.components));
}

task<> shutdown::stop_node() {
  auto* node = tree_.units.node();
  if (node == nullptr)
    co_return;
  // It runs no code of the users', so its own deadline holds.
  node->retire({reason_, now(), std::min(deadline_, now() + node_time)});
  co_await tree_.changed.until([node] { return node->is_gone(); });
}

task<> shutdown::stop_monitor() {
  tree_.report_events();
  tree_.root.send(tree_.monitor, order());
  if (!co_await tree_.changed.until([this] { return !tree_.monitor; }, now() + last_wait))
    tree_.app->log.warn("an observer has not caught up; stuck on {}",
                        watchdog::describe(tree_.app->loops.observers()));
}

task<> shutdown::flush_traces() {
  if (!tree_.exporter)
    co_return;
  tree_.exporter->finish(now() + last_wait, [this] {
    tree_.root.home().post([this] {
      tree_.exporter.reset();
      tree_.changed.notify();
    });
  });
  // Its loop runs no code of the users', so its own deadline holds.
  co_await tree_.changed.until([this] { return !tree_.exporter; });
}

task<> shutdown::await_plain_actors() {
  tree_.app->directory.clear();
  const auto limit = std::min(deadline_, now() + last_wait);
  while (stragglers_() > 0 && now() < limit)
    co_await sleep(1ms);
  if (const auto left = stragglers_(); left > 0) {
    const auto text = fmt::format(
        "abandoned {} plain CAF actor(s) that did not end; a closer can end one with send_exit",
        left);
    tree_.overrun(text);
  }
}

} // namespace troupe
