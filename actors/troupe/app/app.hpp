#pragma once

#include "troupe/component/driver.hpp"
#include "troupe/config/config.hpp"
#include "troupe/config/remote_config.hpp"
#include "troupe/core/platform.hpp"
#include "troupe/core/result.hpp"
#include "troupe/discovery/store.hpp"
#include "troupe/lifecycle/outcome.hpp"
#include "troupe/lifecycle/status.hpp"
#include "troupe/unit/unit_type.hpp"

namespace troupe {

namespace test {
class stage;
}

class engine;
class grpc_port;
struct grpc_setting;

/// A set of units and all that runs them. Set it up on one thread, then call `main` or `start`.
/// From then on any thread or actor may use it. It starts and stops once.
///
/// What waits also has a `request_` form, which returns at once. Its `done` runs on a loop that the
/// app keeps for callbacks and observers; without one, a failure is logged. The waiting forms throw
/// if a unit or a component calls them, since they would wait for their own loop.
class app {
public:
  using completion = troupe::completion;

  /// Owns an actor system.
  app();

  /// Runs in the application's actor system, which must outlive the app. Given a `simulation`, it
  /// runs in virtual time.
  explicit app(caf::actor_system& system, std::shared_ptr<platform> host = nullptr);

  app(const app&) = delete;
  app& operator=(const app&) = delete;

  /// Stops in order, if that has not been done.
  ~app();

  // -- setting up -------------------------------------------------------------------------------

  /// Lets the config name `T` as the type `name`. Each instance and each restart is made from
  /// copies of `args`.
  template <class T, class... Args>
  app& add(std::string name, Args... args) {
    return add_type(std::move(name), unit_type::of<T>(std::move(args)...));
  }

  /// Has `Driver` serve the components whose URLs begin with `Driver::scheme`; or, for a
  /// `remote_config`, a `discovery::store` or `troupe::grpc`, lets the config ask for that.
  template <class Driver, class... Args>
  app& use(Args... args) {
    if constexpr (std::is_base_of_v<remote_config, Driver>)
      return add_remote(Driver::table, [args...] { return std::make_unique<Driver>(args...); });
    else if constexpr (std::is_base_of_v<discovery::store, Driver>)
      return add_store(Driver::scheme, [args...](const auto& table, const auto& tls) {
        return std::make_unique<Driver>(table, tls, args...);
      });
    else if constexpr (requires { &Driver::make_port; })
      return add_grpc(&Driver::make_port);
    else
      return add_driver(Driver::scheme, driver::of<Driver>(std::move(args)...));
  }

  /// Sends the log to `sink` instead of standard error. Call it first.
  app& log_to(log_sink sink);

  /// Calls `observer` with the history, then with every transition in order. Works at any time.
  app& observe(std::function<void(const transition&)> observer);

  /// Like `observe`, but sends each `transition` to an actor.
  app& subscribe(const caf::actor& subscriber);

  // -- running ----------------------------------------------------------------------------------

  /// Runs the whole process: command line, config, signals. Returns the exit code; if threads had
  /// to be abandoned, it ends the process itself.
  int main(int argc, const char* const* argv);

  /// Throws `config_error` with all that is wrong with `source`.
  void check(const config& source) const;

  /// Returns once each unit that is not optional is ready or has failed. Throws `config_error`, or
  /// the first failure; the other units then carry on.
  void start(const config& source);
  void request_start(const config& source, completion done = {});

  /// Starts a further unit, and returns once it is ready. `table` holds the keys of a unit's table;
  /// without it, the unit is the config's of that name. Throws why it cannot start.
  void install(const std::string& name, const std::optional<config>& table = std::nullopt);
  void request_install(const std::string& name, const std::optional<config>& table,
                       completion done = {});

  /// Stops a unit and forgets it. Throws if another needs it, or if its stop was not clean.
  void uninstall(const std::string& name);
  void request_uninstall(const std::string& name, completion done = {});

  /// Reads the config again, or takes `replacement` in its place; a file is watched anyway. Returns
  /// once the new settings are on their way to the units. Throws why the old ones stay.
  void reload(const std::optional<config>& replacement = std::nullopt);
  void request_reload(const std::optional<config>& replacement = std::nullopt,
                      completion done = {});

  outcome stop(std::string reason = "stop requested", notice warning = notice::skip);
  void request_stop(std::string reason = "stop requested", notice warning = notice::skip,
                    std::function<void(const outcome&)> done = {});

  /// Returns once the app has stopped, whoever stopped it, and its log is flushed.
  outcome wait();

  // -- looking in -------------------------------------------------------------------------------

  std::vector<unit_status> units() const;
  std::vector<component_status> components() const;

  /// What `/readyz` would say is not ready; empty if all is.
  std::optional<std::string> unready() const;

  /// Where a service or the node listens, with its real port. Throws `not_found`.
  net::address address_of(std::string_view unit, protocol spoken = protocol::http) const;

  /// A unit's actor, which is the same after a restart. Throws `not_found`.
  caf::actor actor_of(std::string_view unit, std::size_t instance = 0) const;

  /// An actor that sends it `caf::subscribe_atom` is subscribed. It ends when the app has stopped.
  caf::actor monitor() const;
  caf::actor_system& system() const;

private:
  friend test::stage;

  app& add_type(std::string name, unit_type type);
  app& add_driver(std::string_view scheme, driver added);

  app& add_store(std::string_view scheme, discovery::store_maker make);
  app& add_grpc(std::unique_ptr<grpc_port> (*make)(grpc_setting));
  app& add_remote(std::string_view table, std::function<std::unique_ptr<remote_config>()> make);

  /// Starts the threads on first use.
  engine& running() const;

  struct setup;
  std::unique_ptr<setup> setup_;
};

} // namespace troupe
