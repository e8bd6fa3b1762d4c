#include "support/scripted_stage.hpp"

namespace troupe::test {
namespace {

const std::string with_db =
    "[components.db]\nurl = 'fake://ada:hunter2@host'\nconnect_timeout = '2s'\n";

script holder(handle<fake>* kept = nullptr) {
  return {.startup = [kept](env& env) -> task<> {
    const auto db = co_await env.require<fake>("db");
    if (kept != nullptr)
      *kept = db;
  }};
}

TEST_SUITE_BEGIN("components");

TEST_CASE("a component connects for its first holder and disconnects after its last") {
  scripted_stage stage;
  handle<fake> db;
  stage.add("a", holder()).add("b", holder(&db)).start(with_db);
  CHECK(stage.steps.empty());
  stage.app.install("a", config{});
  stage.app.install("b", config::text("instances = 2"));
  CHECK(stage.app.components().at(0).holders == 3);
  CHECK(stage.app.components().at(0).held_by == words{"a", "b"});
  stage.app.uninstall("a");
  CHECK(stage.steps == words{"connect db"});
  CHECK(db->is_connected());
  stage.app.uninstall("b");
  CHECK(stage.steps == words{"connect db", "disconnect db"});
  CHECK(stage.app.components().at(0).holders == 0);
  CHECK_FALSE(stage.app.components().at(0).connected);
  CHECK(thrown_by([&] { db->is_connected(); }) == R"(the component "db" has been released)");
}

TEST_CASE("an acquire during a disconnect waits, and gets a working connection") {
  scripted_stage stage;
  handle<fake> db;
  stage.server.disconnect_time = 1s;
  stage.add("a", holder()).add("b", holder(&db)).start(with_db + "[workers.a]");
  stage.app.request_uninstall("a");
  stage.advance(500ms);
  stage.app.install("b", config{});
  CHECK(stage.elapsed() == 1s);
  CHECK(stage.steps == words{"connect db", "disconnect db", "connect db"});
  CHECK(db->is_connected());
}

TEST_CASE("require says what to add, find gives an empty handle, and both check the type") {
  scripted_stage stage;
  stage.add("needy", {.startup = [](env& env) -> task<> { co_await env.require<fake>("cache"); }});
  stage.add("modest",
            {.startup = [](env& env) -> task<> { CHECK_FALSE(co_await env.find<fake>("cache")); }});
  stage.add("mistaken", {.startup = [](env& env) -> task<> { co_await env.find<sql>("db"); }});
  stage.start(with_db);
  CHECK_HAS(thrown_by([&] { stage.app.install("needy", config{}); }),
            "add [components.cache] with a url");
  stage.app.install("modest", config{});
  CHECK_HAS(thrown_by([&] { stage.app.install("mistaken", config{}); }), "not a troupe::sql");
  CHECK(stage.server.connections == 0);
}

TEST_CASE(
    "an unreachable server is tried for connect_timeout, and a failed connect holds no count") {
  scripted_stage stage;
  SUBCASE("it refuses") {
    stage.server.reachable = false;
  }
  SUBCASE("it hangs") {
    stage.server.hangs = true;
  }
  stage.add("a", {.startup = [](env& env) -> task<> { co_await env.find<fake>("db"); }})
      .start(with_db);
  CHECK_HAS(thrown_by([&] { stage.app.install("a", config{}); }), R"("db" was unreachable for 2s)");
  CHECK(stage.elapsed() == 2s);
  CHECK(stage.app.components().at(0).holders == 0);
  stage.server = {};
  stage.app.install("a", config{});
  CHECK(stage.app.components().at(0).holders == 1);
}

TEST_CASE("a server that comes up within connect_timeout fails nothing") {
  scripted_stage stage;
  stage.server.reachable = false;
  stage.add("a", holder()).start(with_db + "[workers.a]");
  stage.advance(500ms);
  stage.server.reachable = true;
  stage.advance(1s);
  CHECK(stage.states("a") == words{"pending", "ready"});
}

TEST_CASE("any other failure to connect fails the start at once, and shows no password") {
  scripted_stage stage;
  stage.server.refusal = "bad login ada:hunter2";
  stage.add("a", holder()).start(with_db + "[workers.a]");
  CHECK(stage.status("a").error == R"(the component "db" cannot connect: bad login ada:***)");
  CHECK(stage.logged("hunter2").empty());
}

TEST_CASE("a held component counts against readiness once it has been down for 3 s") {
  scripted_stage stage;
  stage.add("a", holder()).start(with_db + "[workers.a]");
  stage.server.reachable = false;
  stage.advance(2s);
  stage.server.reachable = true;
  stage.advance(5s);
  CHECK_FALSE(stage.app.unready());
  stage.server.reachable = false;
  stage.advance(4s - 1ms);
  CHECK_FALSE(stage.app.unready());
  CHECK_FALSE(stage.app.components().at(0).connected);
  stage.advance(1ms);
  CHECK(stage.app.unready() == "the component db is down: connection refused");
  stage.server.reachable = true;
  stage.advance(1s);
  CHECK_FALSE(stage.app.unready());
}

TEST_CASE("an optional component may start disconnected, and fails fast until it is back") {
  scripted_stage stage;
  handle<fake> db;
  stage.server.reachable = false;
  stage.add("a", holder(&db)).start(with_db + "optional = true\n[workers.a]");
  CHECK(stage.started.value());
  stage.advance(1min);
  CHECK_FALSE(stage.app.unready());
  CHECK(thrown_by([&] { db->is_connected(); }) == R"(the component "db" is not connected)");
  stage.server.reachable = true;
  stage.advance(5s);
  CHECK(db->is_connected());
}

TEST_CASE("a stop during a connect leaves nothing connected") {
  scripted_stage stage;
  stage.server.connect_time = 1s;
  stage.add("a", holder()).start(with_db + "[workers.a]");
  stage.advance(500ms);
  CHECK(stage.app.stop().status == exit_status::clean);
  CHECK(stage.elapsed() == 500ms);
  CHECK(stage.steps.empty());
}

TEST_CASE("a disconnect that hangs is named, and the deadline holds") {
  scripted_stage stage;
  stage.server.disconnect_time = 1h;
  stage.add("a", holder()).start("shutdown.timeout = '1s'\n" + with_db + "[workers.a]");
  const auto result = stage.app.stop();
  CHECK(result.status == exit_status::abandoned);
  CHECK(result.problems.at(0) == "a: gave up waiting for the disconnect of db");
  CHECK(stage.elapsed() <= 1s);
}

TEST_CASE("components whose loop no longer turns are abandoned by the deadline") {
  scripted_stage stage;
  stage.add("a", holder()).start("shutdown.timeout = '1s'\n" + with_db + "[workers.a]");
  stage.clock->freeze("components");
  CHECK(stage.app.stop().problems.back() == "abandoned the components: stuck on components");
  CHECK(stage.elapsed() == 1s);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
