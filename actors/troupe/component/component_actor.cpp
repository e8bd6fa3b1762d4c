#include "troupe/component/component_actor.hpp"

#include "troupe/backend/settings.hpp"
#include "troupe/core/backoff.hpp"
#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/lifecycle/lifecycle.hpp"

#include <boost/system/system_error.hpp>

#include <list>

namespace troupe {
namespace {

using namespace std::chrono_literals;

constexpr duration ping_period = 1s;
constexpr duration ping_timeout = 2s;
/// One blip does not make the process unready.
constexpr duration unready_after = 3s;

/// Errors from sockets count as an unreachable server.
error classify(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const boost::system::system_error& thrown) {
    return unreachable(thrown.code().message());
  } catch (...) {
    return to_error(failure);
  }
}

/// One component's holders and connection. It belongs to the actor's loop.
class keeper {
public:
  keeper(pinned_actor& self, std::shared_ptr<app_context> app, caf::actor root, component_spec spec)
      : self_(self), app_(std::move(app)), root_(std::move(root)), spec_(std::move(spec)),
        log_(self.log()), scope_(self.make_scope()) {}

  void acquire(caf::actor_addr holder, msg::acquire request, caf::response_promise reply) {
    self_.demonitor(holder);
    self_.monitor(caf::actor_cast<caf::actor>(holder));
    waiting_.push_back({std::move(holder), std::move(request), std::move(reply),
                        after(now(), spec_.connect_timeout)});
    expiry_.set_by(waiting_.back().deadline);
    if (granting_)
      grant();
    else if (cycle_.empty())
      cycle_.spawn("the component", [this] { return run(); });
  }

  void release(const caf::actor_addr& holder, caf::response_promise reply) {
    self_.demonitor(holder);
    refuse_if([&](const auto& each) { return each.holder == holder; }, unavailable("released"));
    const auto held = holders_.extract(holder);
    if (held)
      app_->board.count_holder(name(), held.mapped().unit, -1);
    publish_readiness();
    if (held && !wanted())
      leaving_.push_back(std::move(reply));
    else if (reply.pending())
      reply.deliver(caf::unit);
    note_interest();
  }

  /// Calls `done` once it is disconnected, or at `deadline`.
  void retire(time_point deadline, callback done) {
    while (!holders_.empty())
      release(caf::actor_addr{holders_.begin()->first}, {});
    refuse_if([](const auto&) { return true; }, unavailable("shutting down"));
    note_interest();
    farewell_.spawn(
        "the component",
        [this, deadline]() -> task<> {
          if (!co_await changed_.until([this] { return cycle_.empty(); }, deadline)) {
            report_mishap(
                self_, root_, exit_status::abandoned,
                fmt::format("abandoned {}, which did not end in time", hooks_.describe()));
            hooks_.abandon();
            cycle_.abandon();
          }
        },
        [done = std::move(done)](const auto&) { done(); });
  }

  bool has_abandoned() const noexcept { return scope_->has_abandoned(); }

private:
  struct waiter {
    caf::actor_addr holder;
    msg::acquire request;
    caf::response_promise reply;
    time_point deadline;
  };

  const std::string& name() const noexcept { return spec_.config.name; }
  time_point now() const { return self_.home().now(); }
  bool wanted() const noexcept { return !holders_.empty() || !waiting_.empty(); }

  /// Once nobody wants this connection it is ended, and whoever comes later gets a fresh one.
  void note_interest() {
    if (wanted())
      return;
    granting_ = false;
    unwanted_ = true;
    changed_.notify();
  }

  task<> run() {
    while (wanted()) {
      unwanted_ = false;
      if (make_object() && co_await connect()) {
        co_await watch();
        co_await disconnect();
      }
      link_.reset();
      mark_up();
      for (auto& reply : std::exchange(leaving_, {}))
        if (reply.pending())
          reply.deliver(caf::unit);
    }
  }

  bool make_object() {
    try {
      const loop::busy_with busy{self_.home(), {scope_->owner(), "its constructor"}};
      link_ = std::make_shared<detail::component_link>();
      auto config = spec_.config;
      config.outputs = std::make_shared<component_outputs>(
          log_, std::shared_ptr<metric_registry>{app_, &app_->metrics},
          app_->tracer ? std::make_shared<span_source>(app_->tracer, name()) : nullptr);
      // The last handle may be dropped on any loop.
      link_->object = {spec_.driver.make(config).release(),
                       [home = self_.home().shared_from_this()](component* object) {
                         home->post([owned = std::unique_ptr<component>{object}] {});
                       }};
      return true;
    } catch (...) {
      fail_all(to_error(std::current_exception()));
      return false;
    }
  }

  task<bool> connect() {
    last_failure_ = "no answer";
    for (backoff delays; !unwanted_;) {
      const auto failure =
          co_await call("connect", &component::connect, spec_.connect_timeout, true);
      if (!failure) {
        log_.info({{"event", "connected"}}, "connected");
        set_connected(true);
        grant();
        co_return true;
      }
      if (unwanted_)
        break;
      if (failure->kind() != error_kind::unreachable && !spec_.optional) {
        fail_all(*failure);
        break;
      }
      if (std::exchange(last_failure_, failure->message()) != failure->message())
        log_.warn("cannot connect, and will try again: {}", failure->message());
      if (spec_.optional)
        grant();
      co_await pause(delays.failed(self_.home()));
    }
    co_return false;
  }

  task<> watch() {
    for (co_await pause(ping_period); !unwanted_; co_await pause(ping_period)) {
      if (!std::exchange(suspect_, true)) {
        last_failure_ = "no answer";
        down_timer_.set(now() + unready_after);
      }
      const auto failure = co_await call("ping", &component::ping, ping_timeout, true);
      if (unwanted_)
        break;
      if (failure)
        last_failure_ = failure->message();
      if (failure && connected_)
        log_.warn({{"event", "down"}}, "is not answering: {}", last_failure_);
      else if (!failure && !connected_)
        log_.info({{"event", "connected"}}, "is answering again");
      set_connected(!failure);
      if (!failure)
        mark_up();
    }
  }

  task<> disconnect() {
    link_->usable = false;
    if (const auto failure =
            co_await call("disconnect", &component::disconnect, spec_.connect_timeout, false)) {
      const auto text = "disconnect failed: " + failure->message();
      if (spec_.optional)
        log_.error({{"event", "fault"}}, "{}", text);
      else
        report_mishap(self_, root_, exit_status::failed, text);
    } else {
      log_.info({{"event", "disconnected"}}, "disconnected");
    }
    set_connected(false);
  }

  /// Runs a hook to its end, cancelling it after `limit`. Returns what it threw.
  task<std::optional<error>> call(const char* what, task<> (component::*hook)(), duration limit,
                                  bool only_if_wanted) {
    std::exception_ptr failure;
    hooks_.spawn(
        what, [object = link_->object, hook] { return (*object.*hook)(); },
        [&](const std::exception_ptr& thrown) { failure = thrown; });
    co_await changed_.until([&] { return hooks_.empty() || (only_if_wanted && unwanted_); },
                            after(now(), limit));
    const bool cancelled = !hooks_.empty();
    hooks_.cancel();
    co_await changed_.until([this] { return hooks_.empty(); });
    if (!failure)
      co_return std::nullopt;
    if (cancelled && is_cancellation(failure))
      co_return unreachable("no answer within " + format_duration(limit));
    const auto cause = classify(failure);
    co_return error{cause.kind(), cause.code(), spec_.redact(cause.message())};
  }

  task<bool> pause(duration span) {
    return changed_.until([this] { return unwanted_; }, now() + span);
  }

  void grant() {
    granting_ = !unwanted_;
    if (!granting_)
      return;
    for (auto& each : std::exchange(waiting_, {})) {
      if (holders_.emplace(each.holder, each.request).second)
        app_->board.count_holder(name(), each.request.unit, 1);
      each.reply.deliver(msg::granted{link_});
    }
    publish_readiness();
  }

  void fail_all(const error& cause) {
    refuse_if([](const auto&) { return true; },
              {cause.kind(), cause.code(),
               fmt::format("the component {} cannot connect: {}", quote(name()),
                           spec_.redact(cause.message()))});
  }

  void expire() {
    if (spec_.optional && link_ && !unwanted_) {
      grant();
      return;
    }
    refuse_if([this](const auto& each) { return each.deadline <= now(); },
              unreachable(fmt::format("the component {} was unreachable for {}: {}", quote(name()),
                                      format_duration(spec_.connect_timeout), last_failure_)));
    if (!waiting_.empty())
      expiry_.set(waiting_.front().deadline);
    note_interest();
  }

  template <class Predicate>
  void refuse_if(Predicate chosen, const error& reason) {
    waiting_.remove_if([&](waiter& each) {
      if (!chosen(each))
        return false;
      each.reply.deliver(to_caf(reason));
      return true;
    });
  }

  void set_connected(bool connected) {
    connected_ = connected;
    // The driver of one that is not optional decides what its calls do during an outage.
    if (connected || spec_.optional)
      link_->usable = connected;
    app_->board.set_connected(name(), connected);
  }

  void mark_up() {
    suspect_ = down_ = false;
    down_timer_.cancel();
    app_->readiness.clear({readiness::source::component, name()});
  }

  void publish_readiness() {
    if (!down_ || spec_.optional)
      return;
    if (std::ranges::any_of(holders_, [](const auto& each) { return each.second.essential; }))
      app_->readiness.set({readiness::source::component, name()},
                          fmt::format("the component {} is down: {}", name(), last_failure_));
    else
      app_->readiness.clear({readiness::source::component, name()});
  }

  pinned_actor& self_;
  std::shared_ptr<app_context> app_;
  caf::actor root_;
  component_spec spec_;
  logger log_;
  std::shared_ptr<scope> scope_;
  condition changed_;
  task_group hooks_{scope_, changed_};
  task_group cycle_{scope_, changed_};
  task_group farewell_{scope_, changed_};

  std::shared_ptr<detail::component_link> link_;
  std::map<caf::actor_addr, msg::acquire> holders_;
  std::list<waiter> waiting_;
  std::vector<caf::response_promise> leaving_;
  std::string last_failure_;
  bool granting_ = false;
  bool unwanted_ = false;
  bool connected_ = false;
  /// A ping has been sent since the last one that was answered.
  bool suspect_ = false;
  bool down_ = false;
  timer expiry_{self_.home(), [this] { expire(); }};
  timer down_timer_{self_.home(), [this] {
                      down_ = true;
                      publish_readiness();
                    }};
};

class component_actor final : public pinned_actor {
public:
  component_actor(caf::actor_config& config, std::shared_ptr<loop> home,
                  std::shared_ptr<app_context> app, caf::actor root, component_spec spec)
      : pinned_actor(config, std::move(home), app->log.about(spec.config.name)),
        make_keeper_(
            [this, app, root, spec] { return std::make_shared<keeper>(*this, app, root, spec); }) {}

  const char* name() const override { return "troupe.component"; }

private:
  caf::behavior make_behavior() override {
    keeper_ = std::exchange(make_keeper_, {})();
    set_down_handler([this](const caf::down_msg& down) { keeper_->release(down.source, {}); });
    return {
        [this](msg::acquire& request) {
          auto holder = caf::actor_cast<caf::actor_addr>(current_sender());
          keeper_->acquire(std::move(holder), std::move(request), make_response_promise());
        },
        [this](const msg::release& request) {
          const bool asked = current_message_id().is_request();
          keeper_->release(request.holder,
                           asked ? make_response_promise() : caf::response_promise{});
        },
        [this](const msg::retire& order) { keeper_->retire(order.deadline, [this] { finish(); }); },
    };
  }

  void on_finish() override {
    if (keeper_ && keeper_->has_abandoned())
      keep_forever(keeper_);
    keeper_.reset();
  }

  unique_function<std::shared_ptr<keeper>()> make_keeper_;
  std::shared_ptr<keeper> keeper_;
};

} // namespace

caf::actor spawn_component(caf::actor_system& system, std::shared_ptr<app_context> app,
                           caf::actor root, component_spec spec) {
  auto& home = app->loops.components();
  return spawn_pinned<component_actor>(system, home, std::move(app), std::move(root),
                                       std::move(spec));
}

} // namespace troupe
