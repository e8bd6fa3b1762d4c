#pragma once

#include "support/checks.hpp"
#include <troupe/messages.hpp>
#include <troupe/test/stage.hpp>
#include <troupe/troupe.hpp>

#include <caf/actor_system.hpp>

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

class scripted_stage;

class fake : public component {
public:
  static constexpr std::string_view scheme = "fake";

  fake(const component_config& config, scripted_stage* owner)
      : name_(config.name), stage_(*owner) {}

  task<> connect() override;
  task<> disconnect() override;
  task<> ping() override;

  bool is_connected() const noexcept { return connected_; }

private:
  std::string name_;
  scripted_stage& stage_;
  bool connected_ = false;
};

/// A stage whose units are scripts. It binds its ports, so that a test can speak the protocols.
class scripted_stage : public stage {
public:
  scripted_stage();
  ~scripted_stage();

  /// Adds a type of unit, which may be a service or a worker.
  scripted_stage& add(const std::string& type, script hooks = {});

  /// These let no time pass, and return at once.
  void start(const std::string& toml);
  void request_stop(notice warning = notice::skip);
  /// Runs `work` as a job of a unit of its own.
  void run(std::function<task<>(env&)> work);

  void note(std::string step) { steps.push_back(std::move(step)); }

  /// When `unit` last moved to `to`.
  duration time_of(std::string_view unit, state to) const;
  unit_status status(std::string_view unit) const;

  words steps;
  std::optional<result<>> started;
  std::optional<outcome> ended;
  fake_server server;

private:
  std::function<task<>(env&)> errand_;
  int errands_ = 0;
};

/// Sleeps for ever, whoever cancels it.
task<> stubborn();

} // namespace troupe::test
