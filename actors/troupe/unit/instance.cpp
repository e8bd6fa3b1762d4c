#include "troupe/unit/instance.hpp"

#include "troupe/lifecycle/names.hpp"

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

instance::equipment::equipment(troupe::seat& place, const std::shared_ptr<scope>& owner)
    : requests(owner, place.changed),
      jobs(owner, place.changed, place.spec->max_jobs, place.vitals->jobs), blocks(place, owner),
      holds(place), metrics(place) {}

instance::equipment::~equipment() = default;

instance::instance(std::shared_ptr<troupe::seat> place, keeper& owner)
    : seat_(std::move(place)), keeper_(owner), scope_(seat_->actor.make_scope()),
      settings_(seat_->settings), hooks_(scope_, seat_->changed),
      asks_(scope_, seat_->changed, &seat_->vitals->running_asks) {}

instance::~instance() = default;

instance::equipment& instance::gear() {
  if (gear_)
    return *gear_;
  gear_ = std::make_unique<equipment>(*seat_, scope_);
  if (stopping_)
    gear_->jobs.clear_timers();
  else if (timers_run_)
    gear_->jobs.start_timers();
  return *gear_;
}

void instance::prepare() {
  const auto& spec = *seat_->spec;
  try {
    const loop::busy_with busy{scope_->home(), {scope_->owner(), "its constructor or routes"}};
    constructing_ = this;
    object_ = spec.type->make();
    mailbox_ = std::make_unique<mailbox>(seat_->actor, asks_, spec.max_asks);
    object_->messages(*mailbox_);
    if (seat_->server) {
      gear().offer = std::make_unique<service_offer>(scope_);
      seat_->server->enroll(*spec.type->as_service(*object_), *gear().offer);
    }
  } catch (...) {
    constructing_ = nullptr;
    fail(to_error(std::current_exception()));
  }
}

void instance::begin(const msg::begin& order) {
  if (stopping_)
    return;
  if (order.refusal || scope_->home().now() >= order.deadline) {
    fail(order.refusal.value_or(unreachable("its loop was blocked for all of its start_timeout")));
    return;
  }
  seat_->life.move_to(state::pending);
  if (!seat_->spec->singleton) {
    run_startup(order.deadline);
    return;
  }
  gear().office = std::make_unique<candidacy>(
      *seat_->app->cluster, seat_->spec->name,
      [this] {
        if (stopping_)
          return;
        seat_->actor.log().info({{"event", "elected"}, {"token", gear().office->token()}},
                                "is elected");
        run_startup(after(scope_->home().now(), seat_->spec->start_timeout));
      },
      [this](time_point deadline) { step_down(deadline); });
  jobs().office = gear().office.get();
  seat_->actor.send(seat_->root, msg::standing{});
}

void instance::run_startup(time_point deadline) {
  start_deadline_ = deadline;
  hooks_.spawn(
      "startup", [this] { return object_->startup(env_); },
      [this](const std::exception_ptr& failure) { on_started(failure); });
  if (stopping_ || seat_->life.current() != state::pending || (gear_ && gear_->ready_check))
    return;
  start_timer_ = std::make_unique<timer>(scope_->home(), [this] { fail(start_timed_out()); });
  start_timer_->set(start_deadline_);
}

void instance::on_started(const std::exception_ptr& failure) {
  start_timer_.reset();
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
    gear().ready_check =
        std::make_unique<ready_check>(*seat_, *object_, hooks_, [this] { become_ready(); });
    gear().ready_check->start();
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
  timers_run_ = !seat_->spec->command;
  if (!timers_run_)
    run_command();
  else if (gear_)
    gear_->jobs.start_timers();
  reconfigure();
  // What has been waiting is handled in these calls, and may fail the unit.
  if (seat_->server && !stopping_)
    seat_->server->serve(*gear().offer, gear().requests);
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

std::shared_ptr<const void> instance::settings() {
  const bool is_home = loop::current() == &scope_->home();
  if (is_home && owns_settings_)
    return settings_;
  const std::lock_guard lock{seat_->app->settings_mutex};
  if (is_home) {
    settings_ = own_reference(settings_);
    owns_settings_ = true;
  }
  return settings_;
}

void instance::take_settings() {
  if (stopping_)
    return;
  {
    const std::lock_guard lock{seat_->app->settings_mutex};
    settings_ = seat_->settings;
    owns_settings_ = false;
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
  jobs().running().spawn(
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
  if (!gear().http_client)
    gear().http_client = std::make_unique<http::client>();
  return *gear().http_client;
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
  stop_unasked(after(scope_->home().now(), seat_->stop_timeout), cause.message());
}

void instance::step_down(time_point deadline) {
  // Even after its time, as when the process was frozen, its closers get a moment.
  constexpr duration least_time = std::chrono::milliseconds{200};
  deadline = std::max(deadline, scope_->home().now() + least_time);
  const std::string reason = "it cannot be sure that it still leads";
  seat_->actor.log().warn({{"event", "deposed"}}, "steps down: {}", reason);
  if (!stopping_) {
    stop_unasked(deadline, reason);
    return;
  }
  seat_->budget.open(scope_->home().now(), deadline);
  retire(reason);
}

/// Another instance may follow, so what comes meanwhile waits for that.
void instance::stop_unasked(time_point deadline, std::string reason) {
  if (seat_->server)
    seat_->server->hold();
  seat_->inbox.hold();
  seat_->budget.open(scope_->home().now(), deadline);
  begin_stop(std::move(reason));
}

task<provider> instance::provider(std::string service) {
  check_name("the service", service);
  auto held = std::ranges::find(gear().providers, service, &rpc::provider_hold::service);
  if (held != gear().providers.end())
    co_return troupe::provider{*held};
  seat_->actor.send(seat_->root, msg::calls{service});
  auto shared = co_await seat_->app->providers->acquire(service);
  co_return troupe::provider{gear().providers.emplace_back(
      std::make_shared<rpc::provider_hold>(std::move(service), std::move(shared)))};
}

void instance::retire(std::string reason) {
  if (stopping_)
    blocks().retire(stop_reason_, seat_->budget.at(mark::blocks));
  else
    begin_stop(std::move(reason));
}

void instance::on_block_down(const caf::down_msg& down) {
  if (const auto cause = blocks().on_down(down))
    fail(*cause);
}

void instance::add_closer(task_function close) {
  if (scope_->closed())
    throw unavailable("the unit has stopped, so it takes no closer");
  gear().closers.push_back(std::move(close));
}

} // namespace troupe
