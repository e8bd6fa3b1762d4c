#pragma once

#include "troupe/component/handle.hpp"
#include "troupe/core/offload.hpp"
#include "troupe/cron/schedule.hpp"
#include "troupe/discovery/records.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/observe/metrics.hpp"
#include "troupe/observe/span.hpp"
#include "troupe/rpc/provider.hpp"
#include "troupe/unit/cron_scope.hpp"

#include <typeinfo>

namespace caf {
class actor;
class actor_system;
class message;
} // namespace caf

namespace troupe {

class instance;
class pinned_actor;

namespace http {
class client;
}

/// Which instances of a unit run a Block or an interval.
enum class run_in : std::uint8_t { every_instance, first_instance };

/// A unit's door to the runtime. It lasts as long as the unit's object. Call it on the unit's loop;
/// only `name`, `index`, `log`, `now`, `span`, `executor` and `post` work from other threads.
///
/// A job, an interval or a closer may be plain or a coroutine, and stays in place until it ends.
class env {
public:
  explicit env(instance& owner) noexcept : owner_(owner) {}
  env(const env&) = delete;
  env& operator=(const env&) = delete;

  const std::string& name() const noexcept;

  /// Which of the unit's instances this is, from 0.
  std::size_t index() const noexcept;

  const logger& log() const noexcept;
  time_point now() const;

  /// Throws `cancelled`.
  task<> sleep(duration span) const { return troupe::sleep(span); }

  /// Whether this instance has begun to stop.
  bool stopping() const;

  /// Stops this instance, to be restarted as its `restart` setting says. The caller carries on.
  void fail(error cause);
  void fail(std::string cause) { fail(internal(std::move(cause))); }

  // -- components -------------------------------------------------------------------------------

  /// Holds the component `name` until the unit stops, connecting it for the first holder. Throws if
  /// it is not configured, is not a `T` or cannot connect.
  template <class T>
  task<handle<T>> require(std::string name) {
    return hold<T>(std::move(name), true);
  }

  /// Like `require`, but gives an empty handle if it is not configured.
  template <class T>
  task<handle<T>> find(std::string name) {
    return hold<T>(std::move(name), false);
  }

  // -- other services ---------------------------------------------------------------------------

  /// The way to call `service`, wherever it runs, even if it does not yet. If that is in this
  /// process, it keeps serving until this unit has stopped.
  task<troupe::provider> provider(std::string service);

  /// Serves this service's RPC methods on a further address, until the unit stops for good. Returns
  /// the address with its real port. Throws if it cannot be listened on.
  net::address listen(const rpc::endpoint& options);
  net::address listen(std::string_view address);

  /// Every process that discovery knows, with its services and workers; this one first.
  std::vector<discovery::node_record> nodes() const;
  std::vector<rpc::location> endpoints(const std::string& service) const;

  /// A singleton's number, which is higher for each later leader. Throws for any other unit.
  std::int64_t fencing_token() const;

  // -- background work --------------------------------------------------------------------------

  /// Runs `work` soon. The unit does not stop before it has ended. Throws `overloaded` if the unit
  /// has `max_jobs` already.
  template <class F>
  void job(F work) {
    add_job(to_task_function(std::move(work)));
  }

  /// Runs `work` every `period` while the unit is ready. A turn that comes while the last is still
  /// running is skipped.
  template <class F>
  void every(duration period, F work, run_in where = run_in::every_instance) {
    add_interval(period, to_task_function(std::move(work)), where);
  }

  /// Runs `work`, which may take the `cron_slot`, at each slot of `schedule` while the unit is
  /// ready. Only the first instance runs it. A slot that comes while the last is still running is
  /// missed.
  template <class F>
  void cron(std::string name, cron_schedule schedule, cron_scope scope, F work) {
    add_cron(std::move(name), std::move(schedule), std::move(scope),
             [work = std::move(work)](cron_slot slot) mutable -> task<> {
               if constexpr (std::is_invocable_v<F&, cron_slot>)
                 co_await call_as_task(work, slot);
               else
                 co_await call_as_task(work);
             });
  }

  /// Runs `body` as a Block: it is restarted if it throws, and cancelled when the unit stops. It is
  /// a coroutine, or a function that takes a `std::stop_token` and gets a thread of its own.
  template <class F>
  void block(std::string name, F body, run_in where = run_in::every_instance) {
    if constexpr (std::is_invocable_v<F&, std::stop_token>) {
      static_assert(!is_task<std::invoke_result_t<F&, std::stop_token>>,
                    "a Block that is a coroutine takes no stop token: its co_await throws instead");
      auto on_thread = [name, body = std::move(body)]() mutable {
        return run_blocking([&body](std::stop_token token) { body(std::move(token)); }, name);
      };
      add_block(name, std::move(on_thread), where);
    } else {
      static_assert(is_task<std::invoke_result_t<F&>>,
                    "a Block is a coroutine, or a function that takes a std::stop_token");
      add_block(name, to_task_function(std::move(body)), where);
    }
  }

  /// Runs `close` when the unit stops, even if `startup` fails later. The last added runs first.
  template <class F>
  void add_closer(F close) {
    push_closer(to_task_function(std::move(close)));
  }

  /// Runs blocking `work` on a pool and awaits its value. See `run_blocking`.
  template <class F>
  auto offload(F work) const {
    return troupe::offload(std::move(work));
  }

  /// Runs callbacks on the unit's loop, and drops them once the unit's object is gone. Nothing
  /// awaits what is started on it; use `job` or `block` for that.
  boost::asio::any_io_executor executor() const;
  void post(callback work) const;

  /// The unit's HTTP client, with the default options.
  http::client& http_client() const;

  // -- metrics and traces -----------------------------------------------------------------------

  using labels = std::initializer_list<metric_label>;

  /// Each gives the series with these labels and this unit's name, the same at every call. They
  /// throw if a name is malformed, or is that of a metric of another kind.
  troupe::counter counter(std::string_view name, std::string_view help, labels given = {}) const;
  troupe::gauge gauge(std::string_view name, std::string_view help, labels given = {}) const;
  troupe::histogram histogram(std::string_view name, std::string_view help, labels given = {},
                              std::span<const double> buckets = latency_buckets) const;

  /// Begins a step of the current trace, or a new trace. Until it is destroyed, it is the parent of
  /// the spans and HTTP calls of the running task.
  [[nodiscard]] troupe::span span(std::string_view name) const;

  // -- actors: include <troupe/messages.hpp> for these ------------------------------------------

  /// This instance's actor, which is the same after a restart.
  caf::actor self() const;
  caf::actor_system& system() const;

  /// Throws `not_found`.
  caf::actor actor_of(std::string_view unit, std::size_t instance = 0) const;

  /// Sends a CAF request and gives a `task<Reply>`. It throws an error reply, or `timed_out` after
  /// `timeout` or at the current request's deadline.
  template <class Reply = void, class... Args>
  auto ask(const caf::actor& target, duration timeout, Args&&... args);

  template <class... Args>
  auto send(const caf::actor& target, Args&&... args);

private:
  using hold_ptr = std::shared_ptr<const detail::component_hold>;

  template <class T>
  task<handle<T>> hold(std::string name, bool needed) {
    auto held = co_await acquire(std::move(name), needed);
    if (!held)
      co_return handle<T>{};
    auto* object = dynamic_cast<T*>(held->link->object.get());
    if (object == nullptr)
      refuse_type(*held, typeid(T));
    co_return handle<T>{std::move(held), *object};
  }

  task<hold_ptr> acquire(std::string name, bool needed);
  [[noreturn]] static void refuse_type(const detail::component_hold& held,
                                       const std::type_info& wanted);
  void add_job(task_function work);
  void add_interval(duration period, task_function work, run_in where);
  void add_cron(std::string name, cron_schedule schedule, cron_scope scope,
                unique_function<task<>(cron_slot)> work);
  void add_block(std::string_view name, task_function body, run_in where);
  void push_closer(task_function close);
  /// Throws `overloaded`.
  pinned_actor& asker() const;
  void deliver(const caf::actor& target, caf::message content);

  /// Throws if the caller is on another thread.
  instance& owner() const;

  instance& owner_;
};

} // namespace troupe
