#include "support/raw_client.hpp"

#include <caf/send.hpp>

#include <set>

namespace troupe::test {
namespace {

const words failed_start{"pending", "error", "stopping", "stopped"};

script sleeps_in_startup(duration span) {
  return {.startup = [span](env& env) { return env.sleep(span); }};
}

script throws_in_startup() {
  return {.startup = [](env&) -> task<> { throw std::runtime_error{"no luck"}; }};
}

TEST_SUITE_BEGIN("start");

TEST_CASE("units start together, each after its needs, and the node first") {
  scripted_stage stage;
  stage.add("a", sleeps_in_startup(1s))
      .add("b", sleeps_in_startup(2s))
      .add("c", sleeps_in_startup(1s));
  stage.start("[workers.c]\nneeds = ['a', 'b']\n[workers.a]\n[workers.b]");
  CHECK(stage.transitions.at(1).unit == "node");
  CHECK(stage.transitions.at(1).to == state::ready);
  stage.advance(3s - 1ms);
  CHECK_FALSE(stage.started);
  CHECK(stage.app.unready() == "c is starting");
  stage.advance(1ms);
  CHECK(stage.time_of("a", state::ready) == 1s);
  CHECK(stage.time_of("c", state::pending) == 2s);
  CHECK(stage.started.value());
  CHECK_FALSE(stage.app.unready());
  CHECK_FALSE(stage.logged("b (running startup), c (waiting for a, b)").empty());
}

TEST_CASE("a startup that throws is unwound at once, without shutdown, and the others carry on") {
  scripted_stage stage;
  stage.add("good").add(
      "bad", {.startup = [&](env& env) -> task<> {
                env.add_closer([&] { stage.note("closer"); });
                co_await env.require<fake>("db");
                env.block("b", [&]() -> task<> {
                  const std::shared_ptr<void> end{nullptr, [&](void*) { stage.note("block_end"); }};
                  co_await sleep_until(never);
                });
                co_await env.sleep(1ms);
                throw std::runtime_error{"no luck"};
              },
              .shutdown = [&](env&) -> task<> { co_return stage.note("shutdown"); }});
  stage.start("[components.db]\nurl = 'fake:'\n[workers.good]\n[workers.bad]");
  stage.advance(1ms);
  CHECK(stage.states("bad") == failed_start);
  CHECK(stage.steps == words{"connect db", "block_end", "closer", "disconnect db"});
  CHECK(stage.started->error().message() == "bad cannot start: no luck");
  stage.advance(1min);
  CHECK(stage.states("bad") == failed_start);
  CHECK(stage.status("bad").state == state::error);
  CHECK(stage.status("bad").error == "no luck");
  CHECK(stage.status("good").state == state::ready);
  CHECK(stage.app.unready() == "bad has failed: no luck");
  CHECK(stage.app.stop().status == exit_status::failed);
}

TEST_CASE("a startup is cancelled at its start_timeout") {
  scripted_stage stage;
  stage.add("good").add("slow", sleeps_in_startup(1h));
  stage.start("[workers.good]\n[workers.slow]\nstart_timeout = '2s'");
  stage.advance(2s - 1ms);
  CHECK(stage.states("slow") == words{"pending"});
  stage.advance(1ms);
  CHECK(stage.states("slow") == failed_start);
  CHECK_HAS(stage.status("slow").error.value(), "start_timeout of 2s");
}

TEST_CASE("units that need a failed one fail too, by way of pending and without running startup") {
  scripted_stage stage;
  stage.add("good").add("bad", throws_in_startup());
  stage.add("user", {.startup = [&](env&) -> task<> { co_return stage.note("startup"); }});
  stage.start("[workers.good]\n[workers.bad]\n[workers.user]\nneeds = ['bad']\n"
              "[workers.next]\ntype = 'user'\nneeds = ['user', 'good']");
  CHECK(stage.states("user") == failed_start);
  CHECK(stage.states("next") == failed_start);
  CHECK(stage.steps.empty());
  CHECK(stage.status("user").error == "it needs bad, which has failed: no luck");
}

TEST_CASE("the app stops when every unit has failed to start") {
  scripted_stage stage;
  stage.add("bad", throws_in_startup()).add("extra");
  stage.start("[workers.bad]\n[workers.worse]\ntype = 'bad'\n[workers.extra]\noptional = true");
  CHECK(stage.states("node").back() == "stopped");
  CHECK(stage.app.wait().problems == words{"bad: no luck", "worse: no luck"});
  CHECK(stage.app.wait().status == exit_status::failed);
}

TEST_CASE("with fail_fast one failed start stops the app") {
  scripted_stage stage;
  stage.add("bad", throws_in_startup()).add("slow", sleeps_in_startup(1s));
  stage.start("runtime.fail_fast = true\n[workers.bad]\n[workers.slow]");
  CHECK(stage.states("slow") == words{"pending", "stopping", "stopped"});
  CHECK(stage.started->error().message() == "bad cannot start: no luck");
  CHECK(stage.app.wait().status == exit_status::failed);
}

TEST_CASE("an optional unit affects neither readiness nor the process") {
  scripted_stage stage;
  stage.add("bad", throws_in_startup()).add("slow", sleeps_in_startup(1h));
  stage.start(
      "runtime.fail_fast = true\n[workers.bad]\noptional = true\n[workers.slow]\noptional = true");
  CHECK(stage.started.value());
  CHECK(stage.status("bad").state == state::error);
  CHECK_FALSE(stage.app.unready());
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_CASE("if one instance cannot start, the others are stopped") {
  scripted_stage stage;
  stage.add("good").add("mixed", {.startup = [](env& env) -> task<> {
                          if (env.index() == 1)
                            throw std::runtime_error{"no luck"};
                          co_return;
                        }});
  stage.start("[workers.good]\n[workers.mixed]\ninstances = 3");
  words shown;
  for (const auto& each : stage.app.units())
    if (each.name == "mixed")
      shown.emplace_back(name_of(each.state));
  CHECK(shown == words{"stopped", "error", "stopped"});
}

TEST_CASE("a failed start counts at once, not after its cleanup or its other instances") {
  scripted_stage stage;
  stage.add("user").add("bad", {.startup = [](env& env) -> task<> {
                          env.block("mule", stubborn);
                          co_await env.sleep(env.index() == 0 ? 1ms : 1h);
                          throw std::runtime_error{"no luck"};
                        }});
  stage.start(
      "runtime.fail_fast = true\n[workers.bad]\ninstances = 2\n[workers.user]\nneeds = ['bad']");
  stage.advance(1ms);
  CHECK(stage.states("user") == failed_start);
  CHECK(stage.app.unready() == "shutting down");
  CHECK(stage.app.wait().status == exit_status::abandoned);
}

TEST_CASE("instances on one loop share its connections, and any of them keeps the port alive") {
  scripted_stage stage;
  stage.add("web", {.routes = [](env& env, http::router& http) {
              http.get("/", [&env] { return env.index(); });
            }});
  stage.start("[services.web]\nhttp = ':0'\ninstances = 3\nrestart = 'never'");
  const auto fail = [&](std::size_t index) {
    caf::anon_send_exit(stage.app.actor_of("web", index), caf::exit_reason::kill);
    stage.advance(1s);
  };
  fail(1); // The others are both on the first loop.
  raw_client first{stage, "web"};
  raw_client second{stage, "web"};
  CHECK(std::set{first.get("/").take().back(), second.get("/").take().back()} ==
        std::set{'0', '2'});
  fail(0);
  CHECK(raw_client(stage, "web").get("/").take().back() == '2');
}

TEST_CASE("probes are answered during startup, and other requests wait for ready") {
  scripted_stage stage;
  auto hooks = sleeps_in_startup(12s);
  hooks.routes = [](env&, http::router& http) { http.get("/", [] { return "served"; }); };
  stage.add("web", hooks).start("[services.web]\nhttp = '127.0.0.1:0'");
  CHECK_HAS(raw_client(stage, "web").get("/healthz").take(), "200 OK");
  CHECK_HAS(raw_client(stage, "web").get("/readyz").take(), "web is starting");
  raw_client early{stage, "web"};
  early.get("/");
  stage.advance(5s);
  raw_client later{stage, "web"};
  later.get("/");
  stage.advance(5s);
  CHECK_HAS(early.take(), "504");
  CHECK(later.take().empty());
  stage.advance(2s);
  CHECK_HAS(later.take(), "served");
}

TEST_CASE("a port is bound only if there is a route for it") {
  scripted_stage stage;
  stage.add("quiet").start("[services.quiet]\nhttp = '127.0.0.1:0'");
  CHECK(stage.status("quiet").state == state::ready);
  CHECK_HAS(thrown_by([&] { stage.app.address_of("quiet"); }), "is not listening");
}

TEST_CASE("the ready hook decides readiness from the first moment, and has a time limit") {
  scripted_stage stage;
  std::string mode = "fails";
  stage.add("w", {.ready = [&](env& env) -> task<> {
              if (mode == "fails")
                throw unavailable(50301, "warming up");
              if (mode == "hangs")
                co_await env.sleep(1h);
            }});
  stage.start("[workers.w]");
  CHECK(stage.states("w") == words{"pending", "ready"});
  CHECK(stage.app.unready() == "w is not ready: warming up");
  mode = "passes";
  stage.advance(1s);
  CHECK_FALSE(stage.app.unready());
  mode = "hangs";
  stage.advance(2s - 1ms);
  CHECK_FALSE(stage.app.unready());
  stage.advance(1ms);
  CHECK(stage.app.unready() == "w is not ready: its ready hook took longer than 1s");
  stage.advance(1500ms);
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
