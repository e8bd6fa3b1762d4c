#include "troupe/app/engine.hpp"

#include "troupe/core/thread_platform.hpp"
#include "troupe/monitor/monitor_actor.hpp"

namespace troupe {
namespace {

constexpr duration last_wait = std::chrono::seconds{1};

} // namespace

engine::engine(caf::actor_system* attached, std::shared_ptr<platform> host, log_sink sink)
    : host_(host ? std::move(host) : std::make_shared<thread_platform>(actor_host::leave_thread)),
      log_(std::make_shared<log_queue>(host_, std::move(sink))), actors_(attached),
      context_(std::make_shared<app_context>(host_, logger{log_})),
      monitor_(spawn_monitor(system(), context_)) {
  const auto on_stopped = [this](outcome result) {
    const std::lock_guard lock{mutex_};
    outcome_ = std::move(result);
    for (const auto& done : std::exchange(on_stopped_, {}))
      done(outcome_);
    stopped_ = true;
    stopped_.notify_all();
  };
  context_->readiness.set({readiness::source::app, {}}, "the app has not been started");
  root_ = spawn_root(system(), context_, monitor_,
                     {[this] { return actors_.stragglers(); }, on_stopped});
}

void engine::start(loaded_config loaded, completion done) {
  const std::lock_guard lock{mutex_};
  const bool first = root_ && !loaded_ && !reloader_;
  if (first)
    log_->configure(loaded.layout.log.level, loaded.layout.log.format.chosen);
  tell(msg::start{std::make_shared<plan>(loaded.layout), std::move(done)});
  if (!first)
    return;
  const bool is_command = !loaded.layout.units.empty() && loaded.layout.units.front()->command;
  const bool may_change = loaded.remote || !loaded.file.absolute_path().empty();
  loaded_ = std::move(loaded);
  if (may_change && !is_command)
    with_reloader([](reloader&) {});
}

void engine::reload(std::optional<config> replacement, completion done) {
  const std::lock_guard lock{mutex_};
  if (!root_ || (!loaded_ && !reloader_)) {
    done(root_ ? conflict("the app has not been started") : unavailable("the app has stopped"));
    return;
  }
  with_reloader([replacement = std::move(replacement), done = std::move(done)](reloader& running) {
    running.reload(replacement, done);
  });
}

void engine::with_reloader(unique_function<void(reloader&)> work) {
  auto& home = context_->loops.config();
  if (!reloader_) {
    reloader_ = std::make_shared<std::optional<reloader>>();
    home.post([this, slot = reloader_, loaded = std::exchange(loaded_, std::nullopt)]() mutable {
      slot->emplace(context_, std::move(loaded).value(),
                    [this](std::shared_ptr<const plan> layout, completion done) {
                      log_->set_level(layout->log.level);
                      tell(msg::reload{std::move(layout), std::move(done)});
                    });
    });
  }
  home.post([slot = reloader_, work = std::move(work)] { work(slot->value()); });
}

void engine::observe(std::function<void(const transition&)> observer) const {
  caf::anon_send(monitor_, msg::observe{std::move(observer)});
}

void engine::subscribe(const caf::actor& subscriber) const {
  caf::anon_send(monitor_, caf::subscribe_atom::value, subscriber);
}

void engine::when_stopped(std::function<void(const outcome&)> done) {
  const std::lock_guard lock{mutex_};
  if (stopped_)
    done(outcome_);
  else
    on_stopped_.push_back(std::move(done));
}

void engine::call_back(callback work) {
  std::unique_lock lock{mutex_};
  if (root_) {
    context_->loops.observers().post(std::move(work));
    return;
  }
  lock.unlock();
  work();
}

void engine::await(const unique_function<void(completion)>& request) {
  struct reply {
    result<> outcome;
    std::atomic<bool> arrived = false;
  };
  refuse_own_loops();
  const auto pending = std::make_shared<reply>();
  request([pending](const result<>& outcome) {
    pending->outcome = outcome;
    pending->arrived = true;
    pending->arrived.notify_all();
  });
  host_->wait_for(pending->arrived);
  pending->outcome.value();
}

void engine::refuse_own_loops() const {
  if (context_->loops.is_current())
    throw conflict(
        "a unit or a component cannot wait for its own app; use the request_ form of this call");
}

outcome engine::wait() {
  refuse_own_loops();
  host_->wait_for(stopped_);
  if (!context_->loops.is_observers())
    std::call_once(ending_, [this] { end_threads(); });
  return outcome_;
}

void engine::end_threads() {
  // The root ends after what it has been sent so far, and that may still call back.
  const auto ended = std::make_shared<std::atomic<bool>>(false);
  {
    const std::lock_guard lock{mutex_};
    root_->attach_functor([ended] {
      *ended = true;
      ended->notify_all();
    });
    caf::anon_send(std::exchange(root_, nullptr), msg::retire{});
  }
  host_->wait_for(*ended);

  const auto loops = context_->loops.all();
  for (const auto& each : loops) {
    if (!reloader_ || each.get() != &context_->loops.config()) {
      each->close();
      continue;
    }
    // Closing comes after this, so what the reloader has cancelled gets its turn to end.
    each->post([slot = reloader_, each] {
      slot->reset();
      each->close();
    });
  }
  const bool flushed = log_->close(last_wait);
  const bool tainted = std::ranges::any_of(loops, [](const auto& each) { return each->tainted(); });
  const bool joined = host_->join(tainted || !flushed ? last_wait / 20 : last_wait);
  spent_ = joined && !tainted && actors_.stragglers() == 0;
}

} // namespace troupe
