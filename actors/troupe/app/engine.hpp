#pragma once

#include "troupe/caf/actor_host.hpp"
#include "troupe/reload/reloader.hpp"
#include "troupe/root/root_actor.hpp"

#include <caf/send.hpp>

namespace troupe {

/// The running part of an app: its threads, its actor system and its root. Any thread may call it.
class engine {
public:
  /// `attached` and `host` may be null, for an owned actor system and real time.
  engine(caf::actor_system* attached, std::shared_ptr<platform> host, log_sink sink);

  app_context& context() const noexcept { return *context_; }
  caf::actor_system& system() const noexcept { return actors_.system(); }
  const caf::actor& monitor() const noexcept { return monitor_; }

  void start(loaded_config loaded, completion done);

  /// Reads the config again, or takes `replacement` in its place.
  void reload(std::optional<config> replacement, completion done);
  void observe(std::function<void(const transition&)> observer) const;
  void subscribe(const caf::actor& subscriber) const;

  /// Sends the root one of its messages. Once the threads have ended, `done` gets the refusal.
  template <class Order>
  void tell(Order order) {
    const std::lock_guard lock{mutex_};
    if (root_)
      caf::anon_send(root_, std::move(order));
    else if constexpr (requires { order.done; })
      order.done(unavailable("the app has stopped"));
  }

  /// Has `done` called once the app has stopped, on the control loop or, if it has, at once.
  void when_stopped(std::function<void(const outcome&)> done);

  /// Runs users' code on the observers' loop or, once the threads have ended, at once.
  void call_back(callback work);

  /// Calls `request` with a completion, waits for that, and throws its error.
  void await(const unique_function<void(completion)>& request);

  /// Waits for the shutdown, then ends the threads and flushes the log.
  outcome wait();

  /// Throws if the caller runs on a loop that waiting would stall.
  void refuse_own_loops() const;

  /// Whether `wait` has ended every thread and actor, so that it is safe to free the engine.
  bool is_spent() const noexcept { return spent_; }

private:
  void with_reloader(unique_function<void(reloader&)> work);
  void end_threads();

  std::shared_ptr<platform> host_;
  std::shared_ptr<log_queue> log_;
  actor_host actors_;
  std::shared_ptr<app_context> context_;
  caf::actor monitor_;

  std::recursive_mutex mutex_;
  /// Null once the threads are being ended.
  caf::actor root_;
  std::vector<std::function<void(const outcome&)>> on_stopped_;
  outcome outcome_;
  std::atomic<bool> stopped_ = false;
  std::once_flag ending_;
  /// Set at the start. It moves into the reloader, which most apps with no file never need.
  std::optional<loaded_config> loaded_;
  /// Null until it is needed; what it points to belongs to the config's loop.
  std::shared_ptr<std::optional<reloader>> reloader_;
  std::atomic<bool> spent_ = false;
};

} // namespace troupe
