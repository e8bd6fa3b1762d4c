#include "support/raw_client.hpp"

namespace troupe::test {
namespace {

/// So that a per cent of the time is 100 ms.
const std::string ten_seconds = "shutdown = {timeout = '10s', notice = '0s'}\n";

/// Has closers a and b, a shutdown hook and the component db, and then runs `more`.
script tidy(scripted_stage& stage, std::function<void(env&)> more = {}) {
  return {.startup = [&stage, more = std::move(more)](env& env) -> task<> {
            env.add_closer([&stage] { stage.note("closer_a"); });
            env.add_closer([&stage] { stage.note("closer_b"); });
            co_await env.find<fake>("db");
            if (more)
              more(env);
          },
          .shutdown = [&stage](env&) -> task<> { co_return stage.note("shutdown"); }};
}

const words cleanup{"shutdown", "closer_b", "closer_a"};

void add_sleep_route(env& /*env*/, http::router& http) {
  http.get("/sleep/{span}", [](http::request& req) -> task<std::string> {
    co_await sleep(req.param<duration>("span"));
    co_return "slept";
  });
  http.get("/stubborn", stubborn);
}

TEST_SUITE_BEGIN("shutdown");

TEST_CASE("a unit stops step by step, each step awaiting the last") {
  scripted_stage stage;
  const auto after = [&](duration span, std::string step) -> task<> {
    co_await shield(sleep(span));
    stage.note(std::move(step));
  };
  auto hooks = tidy(stage, [&](env& env) {
    env.block("b", [&]() -> task<> {
      try {
        co_await sleep_until(never);
      } catch (const cancelled&) {
        stage.note("block cancelled");
      }
      co_await after(1s, "block_end");
    });
    env.every(500ms, [&] { stage.note("tick"); });
  });
  hooks.routes = [&](env& env, http::router& http) {
    http.get("/", [&]() -> task<std::string> {
      co_await after(2s, "request_end");
      env.job([&] { return after(1s, "job_end"); });
      co_return "done";
    });
  };
  stage.add("web", hooks)
      .start(ten_seconds + "[components.db]\nurl = 'fake:'\n[services.web]\nhttp = ':0'");
  const auto address = stage.app.address_of("web");
  raw_client client{stage, address};
  client.get("/");
  stage.request_stop();
  stage.advance(1s - 1ms);
  CHECK_HAS(raw_client(stage, address).get("/healthz").take(), "Connection: close");
  stage.advance(1ms);
  CHECK(thrown_by([&] { raw_client{stage, address}; }) == "Connection refused");
  stage.advance(2s);
  CHECK(stage.steps == words{"connect db", "block cancelled", "block_end", "request_end", "job_end",
                             "shutdown", "closer_b", "closer_a", "disconnect db"});
  CHECK_HAS(client.take(), "\r\n\r\ndone");
  CHECK(stage.ended.value().status == exit_status::clean);
  CHECK(stage.ended->reason == "the test is over");
  CHECK(stage.transitions.back().unit == "node");
}

TEST_CASE("during the notice all is served, /readyz is 503 and replies close their connections") {
  scripted_stage stage;
  stage.add("web", {.routes = add_sleep_route}).start("[services.web]\nhttp = ':0'");
  stage.request_stop(notice::give);
  stage.advance(3s);
  stage.request_stop(notice::give);
  stage.advance(2s - 1ms);
  CHECK_HAS(raw_client(stage, "web").get("/readyz").take(), "503");
  const auto reply = raw_client(stage, "web").get("/sleep/0s").take();
  CHECK_HAS(reply, "200 OK");
  CHECK_HAS(reply, "Connection: close");
  CHECK(stage.states("web") == words{"pending", "ready"});
  stage.advance(1ms);
  CHECK(stage.time_of("web", state::stopping) == 5s);
}

TEST_CASE("there is no notice unless a service has been ready") {
  scripted_stage stage;
  stage.add("w").add("slow", {.startup = [](env& env) { return env.sleep(1h); }});
  stage.start("[workers.w]\n[services.slow]\n[workers.after]\ntype = 'w'\nneeds = ['slow']");
  stage.request_stop(notice::give);
  CHECK(stage.ended.value().status == exit_status::clean);
  CHECK(stage.states("slow") == words{"pending", "stopping", "stopped"});
  CHECK(stage.states("after") == words{"stopping", "stopped"});
  CHECK_HAS(stage.started->error().message(), "the app is stopping");
}

TEST_CASE("a stubborn Block is abandoned at 40% and the later steps still run") {
  scripted_stage stage;
  stage.add("w", tidy(stage, [](env& env) { env.block("mule", stubborn); }))
      .start(ten_seconds + "[workers.w]");
  stage.request_stop();
  stage.advance(4s - 1ms);
  CHECK(stage.steps.empty());
  CHECK_FALSE(stage.logged("waiting for w (cancelling w/mule)").empty());
  stage.advance(1ms);
  CHECK(stage.steps == cleanup);
  CHECK(stage.states("w/mule") == words{"pending", "ready", "stopping", "stopped"});
  CHECK(stage.ended.value().status == exit_status::abandoned);
  CHECK_HAS(stage.ended->problems.at(0), "abandoned the Block w/mule");
}

TEST_CASE("an abandoned coroutine never resumes, and what it refers to is not freed") {
  scripted_stage stage;
  auto captured = std::make_shared<int>();
  const std::weak_ptr<int> watched = captured;
  stage.add("w", tidy(stage, [&](env& env) {
              env.block("late", [&, kept = std::move(captured)]() -> task<> {
                co_await shield(sleep(5s));
                stage.note("resumed");
              });
            }));
  stage.add("keeper").start(ten_seconds + "[workers.w]\n[workers.keeper]");
  CHECK_HAS(thrown_by([&] { stage.app.uninstall("w"); }), "abandoned the Block w/late");
  stage.advance(1min);
  CHECK(stage.steps == cleanup);
  CHECK_FALSE(watched.expired());
}

TEST_CASE("a stubborn startup is abandoned, and its closers run") {
  scripted_stage stage;
  stage.add("w", {.startup = [&](env& env) {
              env.add_closer([&] { stage.note("closer"); });
              return stubborn();
            }});
  stage.start(ten_seconds + "[workers.w]");
  CHECK(stage.app.stop().status == exit_status::abandoned);
  CHECK(stage.steps == words{"closer"});
  CHECK(stage.elapsed() < 4500ms);
}

TEST_CASE("requests get until 80%, then an answer, and the later steps still run") {
  scripted_stage stage;
  auto hooks = tidy(stage);
  hooks.routes = add_sleep_route;
  stage.add("web", hooks).start(ten_seconds + "[services.web]\nhttp = ':0'");
  raw_client in_time{stage, "web"};
  raw_client too_slow{stage, "web"};
  raw_client stuck{stage, "web"};
  in_time.get("/sleep/7999ms");
  too_slow.get("/sleep/9s");
  stuck.get("/stubborn");
  stage.request_stop();
  stage.advance(8s - 1ms);
  CHECK_HAS(in_time.take(), "slept");
  CHECK(too_slow.take().empty());
  stage.advance(1ms);
  CHECK_HAS(too_slow.take(), "503");
  CHECK(stage.steps.empty());
  stage.advance(100ms);
  CHECK_HAS(stuck.take(), "503");
  CHECK(stage.steps == cleanup);
  CHECK(stage.logged("abandoned GET /stubborn").size() == 2); // Once more in the last line.
  CHECK(stage.ended.value().status == exit_status::abandoned);
}

TEST_CASE("a running interval and queued jobs end before the shutdown hook") {
  scripted_stage stage;
  stage.add("w", tidy(stage, [&](env& env) {
              env.every(1s, [&]() -> task<> {
                stage.note("begin");
                co_await sleep(3s);
                env.job([&] { env.job([&] { stage.note("job of a job"); }); });
                stage.note("end");
              });
            }));
  stage.start(ten_seconds + "[workers.w]");
  stage.advance(2500ms);
  CHECK(stage.app.stop().status == exit_status::clean);
  CHECK(stage.steps == words{"begin", "end", "job of a job", "shutdown", "closer_b", "closer_a"});
  CHECK(stage.elapsed() == 4s);
}

TEST_CASE("a job that the shutdown hook adds is awaited before the closers") {
  scripted_stage stage;
  auto hooks = tidy(stage);
  hooks.shutdown = [&](env& env) -> task<> {
    co_return env.job([&]() -> task<> {
      co_await sleep(1s);
      stage.note("job");
    });
  };
  stage.add("w", hooks).start("[workers.w]");
  CHECK(stage.app.stop().status == exit_status::clean);
  CHECK(stage.steps == words{"job", "closer_b", "closer_a"});
}

TEST_CASE("a hook that throws or hangs skips nothing") {
  scripted_stage stage;
  std::function<task<>()> fault;
  auto expected = exit_status::abandoned;
  SUBCASE("throws") {
    fault = []() -> task<> { throw std::runtime_error{"no luck"}; };
    expected = exit_status::failed;
  }
  SUBCASE("hangs") {
    fault = [] { return sleep_until(never); };
  }
  SUBCASE("is stubborn") {
    fault = stubborn;
  }
  auto hooks = tidy(stage, [&](env& env) { env.add_closer(fault); });
  hooks.shutdown = [&](env&) { return fault(); };
  stage.add("w", hooks).start(ten_seconds + "[components.db]\nurl = 'fake:'\n[workers.w]");
  const auto result = stage.app.stop();
  CHECK(result.status == expected);
  CHECK_HAS(result.problems.front(), "the shutdown hook");
  CHECK_HAS(result.problems.back(), "a closer");
  CHECK(stage.steps == words{"connect db", "closer_b", "closer_a", "disconnect db"});
  CHECK(stage.elapsed() < 10s);
}

TEST_CASE("units stop in parallel, but each only after those that need it") {
  scripted_stage stage;
  stage.add("slow", {.shutdown = [](env& env) { return env.sleep(2s); }});
  stage.start(ten_seconds +
              "[workers]\na = {type = 'slow', needs = ['b']}\nb = {type = 'slow', needs = ['c']}\n"
              "c = {type = 'slow'}\nalone = {type = 'slow'}");
  CHECK(stage.app.stop().status == exit_status::clean);
  CHECK(stage.time_of("alone", state::stopped) == 2s);
  CHECK(stage.time_of("b", state::stopping) == 2s);
  CHECK(stage.time_of("c", state::stopping) == 4s);
  CHECK(stage.time_of("node", state::stopping) == 6s);
}

TEST_CASE("in a slow chain each takes its share of what is left, and none waits past 80%") {
  scripted_stage stage;
  stage.add("mule", tidy(stage, [](env& env) { env.block("b", stubborn); }));
  stage.add("hung", {.shutdown = [](env& env) { return env.sleep(1h); }});
  stage.start(ten_seconds +
              "[workers]\na = {type = 'mule', needs = ['b']}\nb = {type = 'hung', needs = ['c']}\n"
              "c = {type = 'mule'}");
  CHECK(stage.app.stop().status == exit_status::abandoned);
  CHECK(stage.time_of("b", state::stopping) == 4s);
  CHECK(stage.time_of("c", state::stopping) == 8s);
  CHECK(stage.time_of("c", state::stopped) == 8800ms);
  CHECK(stage.time_of("b", state::stopped) == 4s + 6000ms * 88 / 100);
  CHECK(std::ranges::count(stage.steps, "closer_a") == 2);
}

TEST_CASE("units on a loop that no longer turns are abandoned together, while the others finish") {
  scripted_stage stage;
  stage.add("tidy",
            tidy(stage, [](env& env) { env.block("b", [] { return sleep_until(never); }); }));
  stage.start(ten_seconds + "[components.db]\nurl = 'fake:'\n[workers]\n"
                            "first = {type = 'tidy', needs = ['second']}\nsecond = {type = "
                            "'tidy'}\nthird = {type = 'tidy'}");
  stage.clock->freeze("loop-0");
  stage.advance(1200ms);
  CHECK(stage.app.unready() == "first, third cannot answer: blocked on loop-0");
  const auto result = stage.app.stop();
  CHECK(result.status == exit_status::abandoned);
  CHECK(result.problems == words{"abandoned first, third: stuck on loop-0"});
  CHECK(stage.steps == words{"connect db", "shutdown", "closer_b", "closer_a", "disconnect db"});
  CHECK(stage.states("third") == words{"pending", "ready", "stopping", "stopped"});
  CHECK(stage.logged("failed").empty());
  CHECK(stage.states("third/b") == stage.states("third"));
  CHECK(stage.elapsed() <= 1200ms + 10s);
}

TEST_CASE(
    "silent and idle sockets do not hold up a stop, but a request that has begun is answered") {
  scripted_stage stage;
  stage.add("web", {.routes = add_sleep_route}).start("[services.web]\nhttp = ':0'");
  raw_client silent{stage, "web"};
  raw_client idle{stage, "web"};
  raw_client begun{stage, "web"};
  idle.get("/healthz").take();
  stage.advance(5s);
  begun.send("GET /sleep/0s HTTP/1.1\r\n");
  stage.request_stop();
  stage.advance(1ms);
  CHECK((silent.take().empty() && silent.closed()));
  CHECK((idle.take().empty() && idle.closed()));
  CHECK_HAS(begun.send("Host: test\r\n\r\n").take(), "slept");
  stage.advance(200ms);
  CHECK(stage.ended.value().status == exit_status::clean);
}

TEST_CASE("a stop is idempotent, may come before the start, and ends all installs") {
  scripted_stage stage;
  stage.add("w");
  CHECK(stage.app.stop("early").reason == "early");
  CHECK(stage.app.stop("again").reason == "early");
  CHECK(thrown_by([&] { stage.app.start({}); }) == "the app has stopped");
  CHECK(thrown_by([&] { stage.app.install("w", config{}); }) == "the app has stopped");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
