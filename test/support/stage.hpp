#pragma once

#include "support/checks.hpp"
#include <troupe/core/simulation.hpp>
#include <troupe/messages.hpp>
#include <troupe/troupe.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace troupe::test {

/// The hooks of a unit, as functions. Any may be left out.
struct script {
  std::function<task<>(env&)> startup = {};
  std::function<task<>(env&)> shutdown = {};
  std::function<task<>(env&)> ready = {};
  std::function<void(env&, http::router&)> routes = {};
  std::function<void(env&, mailbox&)> messages = {};
  std::function<void(env&, rpc::methods&)> methods = {};
};

/// A script whose `startup` is a plain function.
inline script on_start(std::function<void(env&)> work) {
  return {.startup = [work = std::move(work)](env& env) -> task<> { co_return work(env); }};
}

/// How the components with the scheme `fake` behave, and what they have done.
struct fake_server {
  bool reachable = true;
  bool hangs = false;
  std::optional<std::string> refusal;
  duration connect_time{};
  duration disconnect_time{};
  int connections = 0;
};

class stage;

class fake : public component {
public:
  static constexpr std::string_view scheme = "fake";

  fake(const component_config& config, stage* owner) : name_(config.name), stage_(*owner) {}

  task<> connect() override;
  task<> disconnect() override;
  task<> ping() override;

  bool is_connected() const noexcept { return connected_; }

private:
  std::string name_;
  stage& stage_;
  bool connected_ = false;
};

/// A real app on one thread in virtual time, with all that it does on record.
class stage {
public:
  stage();
  ~stage();

  /// Adds a type of unit, which may be a service or a worker.
  stage& add(const std::string& type, script hooks = {});

  /// Starts the app, lets no time pass, and returns at once. It has two loops for units.
  void start(const std::string& toml);
  void request_stop(notice warning = notice::skip);
  void advance(duration span) { clock->advance(span); }
  duration elapsed() const { return clock->now().time_since_epoch(); }

  /// Runs `work` as a job of a unit of its own, lets no time pass, and returns at once.
  void run(std::function<task<>(env&)> work);

  void note(std::string step) { steps.push_back(std::move(step)); }

  /// The states that a unit or a Block has moved to.
  words states(std::string_view unit) const;

  /// When `unit` last moved to `to`.
  duration time_of(std::string_view unit, state to) const;
  unit_status status(std::string_view unit) const;

  /// The messages in the log that contain `part`.
  words logged(std::string_view part) const;

  std::shared_ptr<simulation> clock = std::make_shared<simulation>();
  words steps;
  std::vector<log_record> log;
  std::vector<transition> transitions;
  std::optional<result<>> started;
  std::optional<outcome> ended;
  fake_server server;

private:
  caf::actor_system_config config_;
  std::function<task<>(env&)> errand_;
  int errands_ = 0;

public:
  caf::actor_system system;
  troupe::app app{system, clock};
};

/// Sleeps for ever, whoever cancels it.
task<> stubborn();

} // namespace troupe::test
