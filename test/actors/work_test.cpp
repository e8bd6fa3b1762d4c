#include "support/raw_client.hpp"
#include <troupe/core/loop.hpp>

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

namespace troupe::test {
namespace {

void no_luck() {
  throw std::runtime_error{"no luck"};
}

TEST_SUITE_BEGIN("background work");

TEST_CASE("an interval fires only in ready, keeps its beat and never overlaps itself") {
  scripted_stage stage;
  stage.add("w", {.startup = [&](env& env) -> task<> {
              env.every(1s, [&]() -> task<> {
                stage.note(format_duration(stage.elapsed()));
                co_await sleep(stage.steps.size() == 2 ? 2500ms : 10ms);
              });
              co_await sleep(5s);
            }});
  stage.start("[workers.w]");
  stage.advance(11s);
  CHECK(stage.steps == words{"6s", "7s", "10s", "11s"});
}

TEST_CASE("Blocks and intervals run in every instance, unless asked to run in one") {
  scripted_stage stage;
  stage.add("w", on_start([&](env& env) {
              env.every(1s, [&] { stage.note(fmt::format("each {}", env.index())); });
              env.every(
                  1s, [&] { stage.note(fmt::format("one {}", env.index())); },
                  run_in::first_instance);
              env.block("b", [] { return sleep_until(never); }, run_in::first_instance);
            }));
  stage.start("[workers.w]\ninstances = 2");
  stage.advance(1s);
  std::ranges::sort(stage.steps);
  CHECK(stage.steps == words{"each 0", "each 1", "one 0"});
  CHECK(stage.states("w/b") == words{"pending", "ready"});
  CHECK(stage.status("w/b").kind == unit_kind::block);
}

TEST_CASE("a Block that returns is finished") {
  scripted_stage stage;
  stage.add("w", on_start([](env& env) { env.block("once", [] { return sleep(1s); }); }))
      .start("[workers.w]");
  stage.advance(1min);
  CHECK(stage.states("w/once") == words{"pending", "ready", "stopping", "stopped"});
  CHECK(stage.states("w") == words{"pending", "ready"});
}

TEST_CASE(
    "whatever throws in a job, an interval, a callback, a handler or an observer, nothing stops") {
  scripted_stage stage;
  auto hooks = on_start([](env& env) {
    env.job(no_luck);
    env.job([] { throw 42; });
    env.every(1s, no_luck);
    env.post(no_luck);
    boost::asio::post(loop::here().io(), no_luck);
  });
  hooks.routes = [](env&, http::router& http) { http.get("/", no_luck); };
  stage.app.observe([](const transition&) { no_luck(); });
  stage.add("w", hooks).start("[services.w]\nhttp = ':0'");
  CHECK_HAS(raw_client(stage, "w").get("/").take(), R"({"code":50000,"message":"internal error"})");
  stage.advance(2s);
  CHECK(stage.logged("a job failed").size() == 2);
  CHECK(stage.logged("an interval failed: no luck").size() == 2);
  CHECK(stage.logged("a callback failed: no luck").size() == 2);
  CHECK(stage.logged("GET / failed: no luck").size() == 1);
  CHECK(stage.logged("an observer failed: no luck").size() == 4);
  CHECK(stage.states("w") == words{"pending", "ready"});
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_CASE("past max_jobs a job is refused at once") {
  scripted_stage stage;
  stage.add("w", on_start([&](env& env) {
              for (int i = 0; i < 3; ++i)
                stage.note(thrown_by([&] { env.job([] { return sleep(1s); }); }));
            }));
  stage.start("[workers.w]\nmax_jobs = 2");
  CHECK(stage.steps == words{"nothing", "nothing", "overloaded: too many jobs are waiting"});
}

TEST_CASE(
    "a request's id follows it across co_await and into its jobs, but its deadline does not") {
  scripted_stage stage;
  stage.add("w", {.routes = [&](env& env, http::router& http) {
              http.get("/{span}", [&](http::request& req) -> task<> {
                co_await sleep(req.param<duration>("span"));
                co_await env.offload([&] { env.log().info("offloaded"); });
                env.job([&]() -> task<> {
                  co_await sleep(1min);
                  env.log().info("job");
                });
              });
            }});
  stage.start("[services.w]\nhttp = ':0'");
  raw_client slow{stage, "w"};
  raw_client quick{stage, "w"};
  slow.send("GET /2s HTTP/1.1\r\nHost: x\r\nX-Request-Id: slow\r\n\r\n");
  quick.send("GET /1s HTTP/1.1\r\nHost: x\r\nX-Request-Id: quick\r\n\r\n");
  stage.advance(2min);
  for (const auto& record : stage.log)
    if (!record.request_id.empty())
      stage.note(record.message + " " + record.request_id);
  CHECK(stage.steps == words{"offloaded quick", "offloaded slow", "job quick", "job slow"});
}

TEST_CASE("a callback that comes after the unit's object has gone is dropped") {
  scripted_stage stage;
  boost::asio::any_io_executor executor;
  stage.add("w", on_start([&](env& env) { executor = env.executor(); })).start("[workers.w]");
  boost::asio::post(executor, [&] { stage.note("in time"); });
  stage.app.uninstall("w");
  boost::asio::post(executor, [&] { stage.note("too late"); });
  stage.advance(1s);
  CHECK(stage.steps == words{"in time"});
}

TEST_CASE("env refuses calls from other threads, and Blocks with a name in use") {
  scripted_stage stage;
  stage.add("w", {.startup = [&](env& env) -> task<> {
              stage.note(co_await env.offload([&] { return thrown_by([&] { env.job([] {}); }); }));
              for (int i = 0; i < 2; ++i)
                stage.note(thrown_by([&] { env.block("b", [] { return sleep_until(never); }); }));
            }});
  stage.start("[workers.w]");
  CHECK_HAS(stage.steps.at(0), "use env.post");
  CHECK(stage.steps.at(1) == "nothing");
  CHECK(stage.steps.at(2) == R"(a Block named "b" is running already)");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
