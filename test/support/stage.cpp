#include "support/stage.hpp"

#include <troupe/core/condition.hpp>

#include <caf/scheduler/test_coordinator.hpp>

#include <ranges>

namespace troupe::test {
namespace {

class scripted : public service<> {
public:
  explicit scripted(script hooks) : hooks_(std::move(hooks)) {}

  void routes(http::router& http) override {
    if (hooks_.routes)
      hooks_.routes(env(), http);
  }

  void methods(rpc::methods& rpc) override {
    if (hooks_.methods)
      hooks_.methods(env(), rpc);
  }

  void messages(mailbox& inbox) override {
    if (hooks_.messages)
      hooks_.messages(env(), inbox);
  }

  task<> startup(troupe::env& /*env*/) override { return run(hooks_.startup); }
  task<> shutdown(std::string_view /*reason*/) override { return run(hooks_.shutdown); }
  task<> ready() override { return run(hooks_.ready); }

private:
  task<> run(const std::function<task<>(troupe::env&)>& hook) {
    if (hook)
      co_await hook(env());
  }

  script hooks_;
};

caf::actor_system_config& without_threads(caf::actor_system_config& config) {
  return config.set("scheduler.policy", caf::atom("testing"));
}

} // namespace

task<> fake::connect() {
  auto& server = stage_.server;
  co_await sleep(server.connect_time);
  co_await ping();
  if (server.refusal)
    throw std::runtime_error{*server.refusal};
  ++server.connections;
  connected_ = true;
  stage_.note("connect " + name_);
}

task<> fake::disconnect() {
  connected_ = false;
  co_await sleep(stage_.server.disconnect_time);
  --stage_.server.connections;
  stage_.note("disconnect " + name_);
}

task<> fake::ping() {
  if (stage_.server.hangs)
    co_await sleep_until(never);
  if (!stage_.server.reachable)
    throw unreachable("connection refused");
}

stage::stage() : system(without_threads(config_)) {
  clock->also_step([&scheduler = dynamic_cast<caf::scheduler::test_coordinator&>(
                        system.scheduler())] { return scheduler.run() > 0; });
  app.use<fake>(this).log_to([this](const log_record& record) { log.push_back(record); });
  app.observe([this](const transition& what) { transitions.push_back(what); });
  add("errand", {.startup = [this](env& env) -> task<> {
        env.job([&env, work = errand_] { return work(env); });
        co_return;
      }});
}

stage::~stage() {
  app.stop();
}

stage& stage::add(const std::string& type, script hooks) {
  app.add<scripted>(type, std::move(hooks));
  return *this;
}

void stage::start(const std::string& toml) {
  app.request_start(config::text(toml).set("runtime.threads=2"),
                    [this](const result<>& outcome) { started = outcome; });
  clock->settle();
}

void stage::request_stop(notice warning) {
  app.request_stop("the test is over", warning, [this](const outcome& result) { ended = result; });
  clock->settle();
}

void stage::run(std::function<task<>(env&)> work) {
  errand_ = std::move(work);
  app.install(fmt::format("errand{}", ++errands_), config::text("type = 'errand'"));
}

words stage::states(std::string_view unit) const {
  words reached;
  for (const auto& each : transitions)
    if (each.unit == unit)
      reached.emplace_back(name_of(each.to));
  return reached;
}

duration stage::time_of(std::string_view unit, state to) const {
  for (const auto& each : transitions | std::views::reverse)
    if (each.unit == unit && each.to == to)
      return each.time.time_since_epoch();
  throw not_found(fmt::format("{} has never been {}", unit, name_of(to)));
}

unit_status stage::status(std::string_view unit) const {
  for (const auto& each : app.units())
    if (each.name == unit)
      return each;
  throw not_found(fmt::format("{} is not listed", unit));
}

words stage::logged(std::string_view part) const {
  words found;
  for (const auto& each : log)
    if (each.message.find(part) != std::string::npos)
      found.push_back(each.message);
  return found;
}

task<> stubborn() {
  condition nothing;
  co_await nothing.wait(never, condition::on_cancel::keep_waiting);
}

} // namespace troupe::test
