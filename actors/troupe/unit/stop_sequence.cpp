#include "troupe/unit/instance.hpp"

namespace troupe {

void instance::begin_stop(std::string reason) {
  stopping_ = true;
  stop_reason_ = std::move(reason);
  seat_->life.move_to(state::stopping, stop_reason_);
  start_timer_.reset();
  if (gear_)
    gear_->jobs.clear_timers();
  if (seat_->server)
    seat_->server->withdraw();
  // The next instance may be in another process.
  if (seat_->server && office() != nullptr && !seat_->retiring)
    seat_->server->shut_door();
  if (gear_ && gear_->ready_check)
    gear().ready_check->stop();
  // On a later turn, since the object's own code may be what is calling.
  scope_->home().post([this] {
    const fiber_ptr sequence{new fiber{seat_->actor.make_scope(), "stopping"}};
    sequence->start([this] { return stop(); },
                    [this](const std::exception_ptr& failure) {
                      if (failure)
                        seat_->life.mishap(exit_status::abandoned,
                                           "the stop broke off: " + to_error(failure).message());
                      seat_->life.move_to(state::stopped);
                      keeper_.on_stopped();
                    });
  });
}

task<> instance::stop() {
  co_await end_blocks();
  co_await drain_requests();
  co_await drain_messages();
  co_await await(jobs().running(), mark::work);
  if (started_ && seat_->spec->type->has_shutdown_hook)
    co_await run_hook(
        "the shutdown hook", [this] { return object_->shutdown(stop_reason_); },
        mark::shutdown_hook);
  if (seat_->spans)
    seat_->spans->sink->flush();
  co_await run_closers();
  destroy_object();
  leave_cluster();
  co_await holds().release();
}

task<> instance::end_blocks() {
  auto& budget = seat_->budget;
  if (hooks_.empty() && blocks().empty())
    co_return;
  seat_->life.step("cancelling " + (blocks().empty() ? hooks_.describe() : blocks().describe()));
  auto limit = std::max(budget.at(mark::blocks), budget.grace());
  // Requests wait for the next instance, and a stubborn Block must not use up their time.
  if (seat_->server && !seat_->retiring)
    limit = std::min(limit, after(scope_->home().now(), seat_->server->patience() / 2));
  blocks().retire(stop_reason_, limit);
  hooks_.cancel();
  if (!co_await budget.until([this] { return hooks_.empty(); }, mark::blocks))
    co_await await(hooks_, mark::blocks);
  co_await seat_->changed.until([this] { return blocks().empty(); });
}

task<> instance::drain_requests() {
  auto& place = *seat_;
  if (place.server && place.retiring)
    place.server->close();
  if (place.cycle)
    co_await await_cycle();
  if (!place.server)
    co_return;
  auto& server = *place.server;
  if (place.retiring)
    server.shut_door();
  // Across a restart, connections stay open.
  const auto drained = [&] {
    return gear().requests.empty() && (!place.retiring || server.drained());
  };
  if (!drained())
    place.life.step(gear().requests.empty() ? "closing connections"
                                            : "draining " + gear().requests.describe());
  co_await place.budget.until(drained, mark::work);
  server.hold();
  co_await cut_short(gear().requests);
  server.give_up_handlers();
  if (const auto cut = place.retiring ? server.drop_connections() : 0; cut > 0)
    place.life.mishap(exit_status::abandoned,
                      fmt::format("cut off {} connection(s) in mid-message", cut));
}

/// Serves the units that it calls and is called by, until none of them has work of its own.
task<> instance::await_cycle() {
  auto& place = *seat_;
  place.life.step("draining together with the units that it calls");
  co_await place.budget.until(
      [&] {
        return gear().requests.empty() && jobs().running().empty() &&
               (!place.server || place.server->drained());
      },
      mark::work);
  const std::weak_ptr others = std::exchange(place.cycle, nullptr);
  while (!others.expired() && scope_->home().now() < place.budget.at(mark::work))
    co_await sleep(std::chrono::milliseconds{1});
}

task<> instance::drain_messages() {
  if (started_ && !failed_ && !mailbox_->empty())
    co_await seat_->actor.catch_up();
  if (seat_->retiring)
    seat_->inbox.close();
  co_await await(asks_, mark::work);
}

task<> instance::run_closers() {
  while (!gear().closers.empty()) {
    auto close = std::move(gear().closers.back());
    gear().closers.pop_back();
    // One that hangs leaves half of the time to the others.
    const auto now = scope_->home().now();
    const auto half =
        gear().closers.empty() ? never : now + (seat_->budget.at(mark::closers) - now) / 2;
    co_await run_hook("a closer", std::move(close), mark::closers, half);
  }
}

task<> instance::run_hook(const char* what, task_function hook, mark limit, time_point sooner) {
  seat_->life.step(fmt::format("awaiting {}", what));
  const auto running = hooks_.add(what);
  running->start(
      std::move(hook), [this, what, self = running.get()](const std::exception_ptr& failure) {
        if (failure && !(self->cancel_requested() && is_cancellation(failure)))
          seat_->life.mishap(exit_status::failed,
                             fmt::format("{} failed: {}", what, to_error(failure).message()));
      });
  co_await await(hooks_, limit, sooner);
  co_await await(jobs().running(), limit, sooner);
}

/// Waits for `group` until the sooner limit, and cuts short what is left.
task<> instance::await(task_group& group, mark limit, time_point sooner) {
  if (group.empty())
    co_return;
  auto& budget = seat_->budget;
  const auto ended = [&] { return group.empty(); };
  seat_->life.step("awaiting " + group.describe());
  // A step whose time has gone to those before it still gets a moment.
  if (co_await budget.until(ended, mark::release, budget.grace()) ||
      co_await budget.until(ended, limit, sooner))
    co_return;
  co_await cut_short(group);
}

task<> instance::cut_short(task_group& group) {
  if (group.empty())
    co_return;
  seat_->life.mishap(exit_status::abandoned,
                     fmt::format("cancelled {}: its time is up", group.describe()));
  group.cancel();
  if (co_await seat_->changed.until([&] { return group.empty(); }, seat_->budget.grace()))
    co_return;
  seat_->life.mishap(
      exit_status::abandoned,
      fmt::format("abandoned {}, which did not end when cancelled", group.describe()));
  group.abandon();
}

void instance::destroy_object() {
  scope_->close();
  jobs().close();
  metrics().close();
  if (has_abandoned())
    return;
  const loop::busy_with busy{scope_->home(), {scope_->owner(), "its destructor"}};
  gear().ready_check.reset();
  gear().offer.reset();
  mailbox_.reset();
  object_.reset();
}

void instance::leave_cluster() {
  for (const auto& each : gear().providers)
    each->shared.reset();
  jobs().office = nullptr;
  gear().office.reset();
}

} // namespace troupe
