#pragma once

#include "troupe/app/app.hpp"
#include "troupe/core/simulation.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/test/pending.hpp"
#include "troupe/test/seeds.hpp"

namespace troupe {
struct app_context;
}

namespace troupe::test {

struct stage_options : simulation_options {
  /// For units, in place of `runtime.threads`.
  std::size_t loops = 2;
};

/// A real app on the calling thread, in virtual time. It binds no port, and runs only inside a call
/// that waits: one of its own, or a waiting form of `app`. The seed decides which loop runs next,
/// so a test with the same seed takes the same steps.
///
/// It is tied to no test framework: what goes wrong is thrown.
class stage {
public:
  explicit stage(std::uint64_t seed = chosen_seeds(1).first) : stage(stage_options{{seed}}) {}
  explicit stage(const stage_options& options);
  stage(const stage&) = delete;
  stage& operator=(const stage&) = delete;
  /// Stops the app. If an exception is under way, it first prints `story()`.
  ~stage();

private:
  struct scenery;
  std::unique_ptr<scenery> scenery_;

public:
  /// Time, single steps, and loops by name.
  const std::shared_ptr<simulation> clock;
  std::vector<transition> transitions;
  std::vector<log_record> log;
  /// Add your types and drivers to it. It also installs, uninstalls and stops.
  troupe::app app;

  // -- setting up -------------------------------------------------------------------------------

  /// Has the component `name` be a `Fake{config, args...}`, whatever its URL says.
  template <class Fake, class... Args>
  stage& fake(std::string_view name, Args... args) {
    return add_fake(name, driver::of<Fake>(std::move(args)...));
  }

  /// As those of `app`, with the stage's loops and fakes. Discovery on etcd is kept in memory.
  void start(const config& source);
  pending<result<>> request_start(const config& source);
  void reload(const config& replacement);
  pending<result<>> request_reload(const config& replacement);

  // -- time -------------------------------------------------------------------------------------

  /// Runs all that can run without time passing.
  void settle() { clock->settle(); }
  void advance(duration span) { clock->advance(span); }
  duration elapsed() const { return clock->now().time_since_epoch(); }

  /// Runs until the value is there. Throws `timed_out` after a virtual hour.
  template <class T>
  T await(const pending<T>& awaited) {
    clock->run_until([&] { return awaited.is_done(); });
    return awaited.value();
  }

  // -- calling in -------------------------------------------------------------------------------

  /// Connects to the HTTP server of `unit`, or of "node", at once. The request's `url` is a path.
  /// It ends as `unreachable` if nothing listens, and as `outcome_unknown` if the connection is
  /// closed before the whole reply.
  pending<result<http::client_response>> send(std::string_view unit,
                                              const http::client_request& request);

  /// These wait for the reply, whatever its status.
  http::client_response get(std::string_view unit, std::string path);
  http::client_response post(std::string_view unit, std::string path, std::string body);

  /// Calls an RPC method as a unit in the same process would.
  template <class Reply = rpc::nothing, class Argument = rpc::nothing>
  pending<result<Reply>> request_call(std::string service, std::string method,
                                      Argument argument = {}) {
    const pending<result<Reply>> reply;
    with_provider(
        std::move(service),
        [reply, method, argument](const provider& callee) -> task<> {
          reply.finish(co_await callee.call<Reply>(method, argument));
        },
        [reply](const error& failure) { reply.finish(failure); });
    return reply;
  }

  /// These wait for the reply, and throw an error.
  template <class Reply = rpc::nothing, class Argument = rpc::nothing>
  Reply call(std::string service, std::string method, Argument argument = {}) {
    return await(request_call<Reply>(std::move(service), std::move(method), std::move(argument)))
        .value();
  }

  template <class Argument, class Reply>
  Reply call(std::string service, const rpc::method<Argument, Reply>& method,
             std::type_identity_t<Argument> argument = {}) {
    return call<Reply>(std::move(service), std::string{method.name}, std::move(argument));
  }

  // -- faults -----------------------------------------------------------------------------------

  /// A number below `bound` that follows from the seed.
  std::uint64_t random(std::uint64_t bound);

  /// Calls `action` once so many further steps have been taken. A step is one callback on one loop.
  void after_steps(std::uint64_t count, callback action);

  /// Kills an instance's actor, so that it is restarted as its `restart` setting says.
  void fail(std::string_view unit, std::size_t instance = 0);

  /// Stops the loop of that instance, with all else that is on it, as if a handler blocked it.
  void freeze(std::string_view unit, duration span = duration::max(), std::size_t instance = 0);

  /// Whether discovery's store answers. While it does not, leases run out and singletons step down.
  void set_discovery_reachable(bool reachable);

  // -- looking in -------------------------------------------------------------------------------

  /// The states that a unit, or a Block as "UNIT/BLOCK", has moved to.
  std::vector<std::string> states(std::string_view unit) const;
  /// The messages in the log that contain `part`.
  std::vector<std::string> logged(std::string_view part) const;

  std::uint64_t seed() const noexcept;
  /// The end of the log, and how to replay this run.
  std::string story() const;

  caf::actor_system& system() const;

private:
  stage& add_fake(std::string_view name, driver made);
  config staged(config source) const;
  void with_provider(std::string service, unique_function<task<>(const provider&)> call,
                     unique_function<void(const error&)> on_failure);
  app_context& context() const;
};

} // namespace troupe::test
