#include "troupe/unit/instance.hpp"

namespace troupe {
namespace {

/// Gives the settings a count of their own, so that loops do not contend for one.
std::shared_ptr<const void> own_reference(const std::shared_ptr<const void>& shared) {
  return {std::make_shared<std::shared_ptr<const void>>(shared), shared.get()};
}

instance& owner_of_new_unit() {
  auto* owner = instance::take_constructing();
  if (owner == nullptr)
    throw std::logic_error{
        "only Troupe can make a unit's object: register its type with app.add<>()"};
  return *owner;
}

} // namespace

unit::unit() : owner_(owner_of_new_unit()) {}

env& unit::env() const noexcept {
  return owner_.env();
}

std::shared_ptr<const void> unit::erased_settings() const {
  return owner_.settings();
}

instance::instance(std::shared_ptr<troupe::seat> place, callback on_stopped)
    : seat_(std::move(place)), on_stopped_(std::move(on_stopped)),
      scope_(seat_->actor.make_scope()), settings_(own_reference(seat_->settings)),
      hooks_(scope_, seat_->changed), requests_(scope_, seat_->changed, &seat_->vitals->requests),
      asks_(scope_, seat_->changed, &seat_->vitals->running_asks),
      jobs_(scope_, seat_->changed, seat_->spec->max_jobs, seat_->vitals->jobs),
      blocks_(*seat_, scope_), holds_(*seat_),
      start_timer_(scope_->home(), [this] { fail(start_timed_out()); }) {}

instance::~instance() = default;

void instance::prepare() {
  const auto& spec = *seat_->spec;
  try {
    const loop::busy_with busy{scope_->home(), {scope_->owner(), "its constructor or routes"}};
    constructing_ = this;
    object_ = spec.type->make();
    mailbox_ = std::make_unique<mailbox>(seat_->actor, asks_, spec.max_asks);
    object_->messages(*mailbox_);
    if (spec.kind != unit_kind::worker) {
      router_ = std::make_unique<http::router>(scope_);
      spec.type->as_service(*object_)->routes(*router_);
      listen();
    }
  } catch (...) {
    constructing_ = nullptr;
    fail(to_error(std::current_exception()));
  }
}

void instance::listen() {
  auto& place = *seat_;
  const auto& log = place.actor.log();
  if (place.server || router_->empty())
    return;
  if (!place.spec->http) {
    if (place.spec->kind == unit_kind::service && place.index == 0)
      log.warn("has routes, but no http address in its config to serve them on");
    return;
  }
  place.server = std::make_unique<http::server>(
      scope_->home(), *place.spec->http, place.listener,
      std::shared_ptr<const http::probes>{place.app, &place.app->readiness},
      http::telemetry{log,
                      place.app->metrics,
                      {place.spec->name, place.index},
                      place.spans.get(),
                      place.vitals->connections},
      place.changed);
  if (const auto bound = place.listener->bound(); bound && place.index == 0)
    log.info({{"event", "listening"}, {"address", bound->text()}}, "listening on {}://{}",
             place.spec->http->tls ? "https" : "http", bound->text());
}

void instance::begin(const msg::begin& order) {
  if (stopping_)
    return;
  if (order.refusal || scope_->home().now() >= order.deadline) {
    fail(order.refusal.value_or(unreachable("its loop was blocked for all of its start_timeout")));
    return;
  }
  seat_->life.move_to(state::pending);
  start_deadline_ = order.deadline;
  start_timer_.set(start_deadline_);
  hooks_.spawn(
      "startup", [this] { return object_->startup(env_); },
      [this](const std::exception_ptr& failure) { on_started(failure); });
}

void instance::on_started(const std::exception_ptr& failure) {
  start_timer_.cancel();
  // One that blocks its loop keeps the timer from firing.
  if (!failure && !stopping_ && scope_->home().now() > start_deadline_)
    fail(start_timed_out());
  started_ = !failure && !failed_;
  if (stopping_) {
    if (failure && !is_cancellation(failure))
      scope_->report("startup", failure);
  } else if (failure) {
    fail(to_error(failure));
  } else if (seat_->spec->type->has_ready_hook && !seat_->spec->command) {
    // The first answer comes first, so that /readyz never says more than the hook would.
    ready_check_ =
        std::make_unique<ready_check>(*seat_, *object_, hooks_, [this] { become_ready(); });
    ready_check_->start();
  } else {
    become_ready();
  }
}

error instance::start_timed_out() const {
  return timed_out("startup took longer than its start_timeout of " +
                   format_duration(seat_->spec->start_timeout));
}

void instance::become_ready() {
  seat_->life.move_to(state::ready);
  if (seat_->spec->command)
    run_command();
  else
    jobs_.start_timers();
  reconfigure();
  // What has been waiting is handled in these calls, and may fail the unit.
  if (seat_->server && !stopping_)
    seat_->server->serve(*router_, requests_);
  if (!stopping_)
    seat_->inbox.serve(mailbox_->behavior(), *scope_);
}

void instance::run_command() {
  hooks_.queue(
      "the command", [this] { return object_->command(seat_->spec->command.value()); },
      [this](const std::exception_ptr& failure) {
        if (failure)
          fail(is_cancellation(failure) ? unavailable("the command was interrupted")
                                        : to_error(failure));
        seat_->actor.send(seat_->root, msg::command_ended{});
      });
}

std::shared_ptr<const void> instance::settings() const {
  if (loop::current() == &scope_->home())
    return settings_;
  const std::lock_guard lock{settings_mutex_};
  return settings_;
}

void instance::take_settings() {
  if (stopping_)
    return;
  {
    const std::lock_guard lock{settings_mutex_};
    settings_ = own_reference(seat_->settings);
  }
  // The constructor or `startup` may have used the old ones, so it is owed even before ready.
  owes_reconfigure_ = true;
  reconfigure();
}

void instance::reconfigure() {
  if (seat_->life.current() != state::ready || reconfiguring_ ||
      !std::exchange(owes_reconfigure_, false))
    return;
  reconfiguring_ = true;
  jobs_.running().spawn(
      "the reconfigure hook",
      [this, held = settings_] { return object_->take_settings(held.get()); },
      [this](const std::exception_ptr& failure) {
        if (failure && !(stopping_ && is_cancellation(failure)))
          scope_->report("the reconfigure hook", failure);
        reconfiguring_ = false;
        reconfigure();
      });
}

http::client& instance::http_client() {
  if (!http_client_)
    http_client_ = std::make_unique<http::client>();
  return *http_client_;
}

void instance::fail(const error& cause) {
  if (stopping_) {
    if (!failed_)
      seat_->life.mishap(exit_status::failed, "failed while stopping: " + cause.message());
    return;
  }
  failed_ = true;
  if (seat_->life.current() == state::init)
    seat_->life.move_to(state::pending);
  seat_->life.move_to_error(cause);
  if (seat_->server)
    seat_->server->hold();
  seat_->inbox.hold();
  const auto now = scope_->home().now();
  seat_->budget.open(now, after(now, seat_->stop_timeout));
  begin_stop(cause.message());
}

void instance::retire(std::string reason) {
  if (stopping_)
    blocks_.retire(stop_reason_, seat_->budget.at(mark::blocks));
  else
    begin_stop(std::move(reason));
}

void instance::on_block_down(const caf::down_msg& down) {
  if (const auto cause = blocks_.on_down(down))
    fail(*cause);
}

void instance::add_closer(task_function close) {
  if (scope_->closed())
    throw unavailable("the unit has stopped, so it takes no closer");
  closers_.push_back(std::move(close));
}

} // namespace troupe
