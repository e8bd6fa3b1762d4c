#include "support/raw_client.hpp"

namespace troupe::test {
namespace {

const words one_life{"pending", "ready", "error", "stopping", "stopped"};

/// Fails once it has been ready for `span`.
script fails_after(duration span) {
  return {.startup = [span](env& env) -> task<> {
    co_return env.every(span, [&env] { env.fail("no luck"); });
  }};
}

/// The time from each stop of `unit` to its next start.
std::vector<duration> gaps(const scripted_stage& stage, std::string_view unit) {
  std::vector<duration> found;
  std::optional<wall_time> stopped;
  for (const auto& each : stage.transitions) {
    if (each.unit == unit && each.to == state::stopped)
      stopped = each.time;
    else if (each.unit == unit && each.to == state::pending && stopped)
      found.push_back(each.time - *stopped);
  }
  return found;
}

void check_doubling(std::span<const duration> found) {
  duration plain = 100ms;
  for (const auto gap : found) {
    CHECK(gap >= plain * 8 / 10);
    CHECK(gap <= std::min<duration>(plain * 12 / 10, 5s));
    plain = std::min<duration>(2 * plain, 5s);
  }
}

TEST_SUITE_BEGIN("restarts");

TEST_CASE("a unit that fails goes through the whole stop, and its port and connections stay open") {
  scripted_stage stage;
  int lives = 0;
  stage.add("web", {.startup = [&](env& env) -> task<> {
                      env.add_closer([&] { stage.note("closer"); });
                      co_await env.require<fake>("db");
                      ++lives;
                    },
                    .shutdown = [&](env&) -> task<> { co_return stage.note("shutdown"); },
                    .routes =
                        [&](env& env, http::router& http) {
                          http.get("/fail", [&env] { env.fail("no luck"); });
                          http.get("/life/{wait}", [&](http::request& req) -> task<std::string> {
                            co_await sleep(req.param<duration>("wait"));
                            co_return fmt::format("life {}", lives);
                          });
                        }});
  stage.start("[components.db]\nurl = 'fake:'\n[services.web]\nhttp = ':0'");
  raw_client in_flight{stage, "web"};
  raw_client kept_alive{stage, "web"};
  in_flight.get("/life/1s");
  CHECK_HAS(kept_alive.get("/fail").take(), "204");
  kept_alive.get("/life/0s");
  raw_client fresh{stage, "web"};
  CHECK_HAS(fresh.get("/readyz").take(), "web has failed: no luck");
  fresh.get("/life/0s");
  stage.advance(1s);
  CHECK_HAS(in_flight.take(), "life 1");
  CHECK(stage.status("web").state == state::error);
  stage.advance(120ms);
  CHECK_HAS(kept_alive.take(), "life 2");
  CHECK_HAS(fresh.take(), "life 2");
  CHECK(stage.steps == words{"connect db", "shutdown", "closer", "disconnect db", "connect db"});
  CHECK(stage.status("web").restarts == 1);
  CHECK_FALSE(stage.status("web").error);
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_CASE("after five restarts in a row, with doubling delays, the app stops") {
  scripted_stage stage;
  stage.add("w", fails_after(1s)).add("other").start("[workers.w]\n[workers.other]");
  const auto result = stage.app.wait();
  CHECK(result.status == exit_status::failed);
  CHECK(result.reason == "w has used up its restarts");
  CHECK(gaps(stage, "w").size() == 5);
  check_doubling(gaps(stage, "w"));
  CHECK(stage.states("other") == words{"pending", "ready", "stopping", "stopped"});
}

TEST_CASE("60 s of health resets the count, and less does not") {
  scripted_stage stage;
  stage.add("steady", fails_after(60s)).add("shaky", fails_after(59s));
  stage.start("[workers.steady]\n[workers.shaky]\noptional = true");
  stage.advance(10min + 10s);
  CHECK(stage.status("steady").restarts == 10);
  CHECK(std::ranges::max(gaps(stage, "steady")) <= 120ms);
  CHECK(stage.status("shaky").restarts == 5);
  CHECK(stage.status("shaky").state == state::error);
  CHECK_FALSE(stage.app.unready());
}

TEST_CASE("with restart = never a failed unit stays failed, and the app carries on") {
  scripted_stage stage;
  stage.add("w", fails_after(1s)).start("[workers.w]\nrestart = 'never'");
  stage.advance(1min);
  CHECK(stage.states("w") == one_life);
  CHECK(stage.states("node") == words{"pending", "ready"});
  CHECK(stage.app.unready() == "w has failed: no luck");
  CHECK(stage.app.stop().status == exit_status::failed);
}

TEST_CASE("with restart = always any failed first start is tried again, at most 5 s apart") {
  scripted_stage stage;
  int attempts = 0;
  stage.add("w", {.startup = [&](env&) -> task<> {
              if (++attempts <= 10)
                throw std::runtime_error{"no luck"};
              co_return;
            }});
  stage.start("[workers.w]\nrestart = 'always'");
  stage.advance(1min);
  CHECK(stage.status("w").state == state::ready);
  CHECK(gaps(stage, "w").size() == 10);
  check_doubling(gaps(stage, "w"));
}

TEST_CASE("a start that failed on an unreachable server is tried again, with those that need it") {
  scripted_stage stage;
  stage.server.reachable = false;
  stage.add("w").add("store",
                     {.startup = [](env& env) -> task<> { co_await env.require<fake>("db"); }});
  stage.start("[components.db]\nurl = 'fake:'\n[workers.w]\n[workers.store]\n[workers.user]\ntype "
              "= 'w'\nneeds = ['store']");
  stage.advance(5min);
  CHECK(stage.status("store").restarts > 10);
  CHECK(stage.status("user").state == state::error);
  stage.server.reachable = true;
  stage.advance(10s);
  CHECK(stage.states("user") ==
        words{"pending", "error", "stopping", "stopped", "pending", "ready"});
  CHECK_FALSE(stage.app.unready());
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_CASE("a Block that throws restarts by itself, and then fails its unit") {
  scripted_stage stage;
  stage.add("w", {.startup = [](env& env) -> task<> {
              co_return env.block("b", []() -> task<> {
                co_await sleep(10ms);
                throw std::runtime_error{"no luck"};
              });
            }});
  stage.start("[workers.w]\nrestart = 'never'");
  stage.advance(2s);
  CHECK(stage.status("w/b").restarts == 4);
  CHECK(stage.states("w") == words{"pending", "ready"});
  stage.advance(1min);
  CHECK(gaps(stage, "w/b").size() == 5);
  check_doubling(gaps(stage, "w/b"));
  CHECK(stage.states("w") == one_life);
  CHECK(stage.status("w").error == "the Block w/b has used up its restarts: no luck");
}

TEST_CASE(
    "while one instance restarts slowly, another takes the new connections, and none times out") {
  scripted_stage stage;
  stage.add("web", {.startup = [](env& env) -> task<> { co_return env.block("mule", stubborn); },
                    .routes =
                        [](env& env, http::router& http) {
                          http.get("/", [&env] { return env.index(); });
                          http.get("/fail", [&env] { env.fail("no luck"); });
                        }});
  stage.start("[services.web]\nhttp = ':0'\ninstances = 2");
  raw_client kept_alive{stage, "web"};
  kept_alive.get("/fail").take();
  kept_alive.get("/");
  CHECK(raw_client(stage, "web").get("/").take().ends_with("\n1"));
  stage.advance(6s);
  CHECK(kept_alive.take().ends_with("\n0"));
}

TEST_CASE("replacing the only unit that runs does not count as every unit having failed") {
  scripted_stage stage;
  stage.add("w")
      .add("slow", {.startup = [](env& env) { return env.sleep(1h); }})
      .start("[workers]\nw = {}\nslow = {}");
  stage.app.uninstall("w");
  stage.app.install("w");
  stage.advance(1min);
  CHECK(stage.status("slow").state == state::error);
  CHECK(stage.status("w").state == state::ready);
}

TEST_CASE("a stop during a restart answers the requests that wait, and starts nothing") {
  scripted_stage stage;
  auto hooks = fails_after(1s);
  hooks.routes = [](env&, http::router& http) { http.get("/", [] {}); };
  stage.add("web", hooks).start("[services.web]\nhttp = ':0'");
  stage.advance(1s);
  raw_client waiting{stage, "web"};
  waiting.get("/");
  CHECK(stage.app.stop().status == exit_status::failed);
  CHECK_HAS(waiting.take(), "503");
  CHECK(stage.states("web") == one_life);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
