#include "support/scripted_stage.hpp"

#include <troupe/core/condition.hpp>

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

scripted_stage::scripted_stage() : stage({{.seed = chosen_seeds(1).first, .binds_ports = true}}) {
  app.use<test::fake>(this);
  add("errand", {.startup = [this](env& env) -> task<> {
        env.job([&env, work = errand_] { return work(env); });
        co_return;
      }});
}

scripted_stage::~scripted_stage() {
  clock->calm();
  app.stop();
}

scripted_stage& scripted_stage::add(const std::string& type, script hooks) {
  app.add<scripted>(type, std::move(hooks));
  return *this;
}

void scripted_stage::start(const std::string& toml) {
  app.request_start(config::text(toml).set("runtime.threads=2"),
                    [this](const result<>& outcome) { started = outcome; });
  clock->settle();
}

void scripted_stage::request_stop(notice warning) {
  app.request_stop("the test is over", warning, [this](const outcome& result) { ended = result; });
  clock->settle();
}

void scripted_stage::run(std::function<task<>(env&)> work) {
  errand_ = std::move(work);
  app.install(fmt::format("errand{}", ++errands_), config::text("type = 'errand'"));
}

duration scripted_stage::time_of(std::string_view unit, state to) const {
  for (const auto& each : transitions | std::views::reverse)
    if (each.unit == unit && each.to == to)
      return each.time.time_since_epoch();
  throw not_found(fmt::format("{} has never been {}", unit, name_of(to)));
}

unit_status scripted_stage::status(std::string_view unit) const {
  for (const auto& each : app.units())
    if (each.name == unit)
      return each;
  throw not_found(fmt::format("{} is not listed", unit));
}

task<> stubborn() {
  condition nothing;
  co_await nothing.wait(never, condition::on_cancel::keep_waiting);
}

} // namespace troupe::test
