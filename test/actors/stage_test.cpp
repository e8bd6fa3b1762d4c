// The public stage itself.

#include "support/checks.hpp"
#include "support/plain_actor.hpp"
#include <troupe/test/stage.hpp>

#include <caf/all.hpp>

#include <set>

namespace troupe::test {
namespace {

struct clerk : service<> {
  void routes(http::router& http) override {
    http.post("/echo", [](http::request& req) {
      req.reply().header("X-Seen", req.header("X-Sent").value_or("nothing"));
      return req.body();
    });
    http.get("/sleep", [] { return sleep(3s); });
    http.get("/broken", [](http::request& req) -> task<> {
      co_await req.stream("text/plain").write("half");
      throw std::runtime_error{"no more"};
    });
  }

  void methods(rpc::methods& rpc) override {
    rpc.add("twice", [](int number) -> result<int> {
      return number < 0 ? result<int>{invalid(40007, "negative")} : 2 * number;
    });
  }
};

struct office : stage {
  explicit office(std::uint64_t seed = 1, const std::string& more = "") : stage(seed) {
    app.add<clerk>("clerk");
    start(config::text("node.listen = ':1'\nworkers.other = {type = 'clerk', instances = 2}\n"
                       "services.clerk.http = '192.0.2.1:1'\n" +
                       more));
  }

  words order() const {
    words moves;
    for (const auto& each : transitions)
      moves.push_back(fmt::format("{} {}", each.unit, name_of(each.to)));
    return moves;
  }
};

std::size_t open_descriptors() {
  return static_cast<std::size_t>(
      std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}));
}

TEST_SUITE_BEGIN("stage");

TEST_CASE("a seed gives one order of transitions, and other seeds give others") {
  std::set<words> orders;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CHECK(office{seed}.order() == office{seed}.order());
    orders.insert(office{seed}.order());
  }
  CHECK(orders.size() > 1);
}

TEST_CASE("routes, probes, the node and methods are called with no descriptor") {
  const auto before = open_descriptors();
  office stage;
  const auto reply =
      stage.await(stage.send("clerk", {"POST", "/echo", {{"X-Sent", "yes"}}, "text"})).value();
  CHECK(reply.body == "text");
  CHECK(reply.header("x-seen") == "yes");
  CHECK(stage.get("clerk", "/nowhere").status == 404);
  CHECK(stage.await(stage.send("clerk", {"HEAD", "/readyz"})).value().ok());
  CHECK_HAS(stage.get("node", "/metrics").body, R"(route="/echo")");
  CHECK(stage.call<int>("clerk", "twice", 21) == 42);
  CHECK(stage.await(stage.request_call<int>("clerk", "twice", -1)).error().code() == 40007);
  CHECK(stage.elapsed() == 0s);
  CHECK(open_descriptors() == before);
}

TEST_CASE("a request that gets no whole reply says why") {
  office stage;
  CHECK(stage.await(stage.send("other", {.url = "/"})).error().kind() == error_kind::unreachable);
  CHECK(stage.await(stage.send("clerk", {.url = "/broken"})).error().kind() ==
        error_kind::outcome_unknown);
  CHECK_HAS(thrown_by([&] { stage.get("clerk", "/a b"); }), "http::escape");
}

TEST_CASE("a pending request ends as time passes") {
  office stage;
  const auto reply = stage.send("clerk", {.url = "/sleep"});
  stage.advance(3s - 1ms);
  CHECK_FALSE(reply.is_done());
  stage.advance(1ms);
  CHECK(reply.value().value().status == 204);
}

TEST_CASE("an action comes after exactly so many steps") {
  office stage;
  const auto start = stage.clock->steps();
  std::uint64_t taken = 0;
  stage.after_steps(7, [&] { taken = stage.clock->steps() - start; });
  stage.advance(1s);
  CHECK(taken == 7);
}

TEST_CASE("a frozen unit answers once it thaws, and a failed one once it is back") {
  office stage;
  stage.freeze("clerk", 2s);
  CHECK(stage.get("clerk", "/healthz").ok());
  CHECK(stage.elapsed() == 2s);
  stage.fail("clerk");
  stage.settle();
  CHECK(stage.post("clerk", "/echo", "again").body == "again");
  stage.settle();
  CHECK(stage.states("clerk") ==
        words{"pending", "ready", "error", "stopping", "stopped", "pending", "ready"});
}

TEST_CASE("a request that a held-up loop finds only after the deadline of its stop is refused") {
  for (const auto seed : seeds(20)) {
    office stage{seed};
    stage.freeze("clerk", 30s);
    const auto reply = stage.send("clerk", {.url = "/sleep"});
    stage.app.request_uninstall("clerk");
    REQUIRE(stage.await(reply).value().status == 503);
  }
}

TEST_CASE("a singleton steps down while discovery is cut off, and leads again afterwards") {
  office stage{1, "discovery.url = 'etcd://nowhere'\nworkers.one = {type='clerk', singleton=true}"};
  stage.set_discovery_reachable(false);
  stage.advance(10s);
  CHECK(stage.states("one") == words{"pending", "ready", "stopping", "stopped", "pending"});
  stage.set_discovery_reachable(true);
  stage.advance(2s);
  CHECK(stage.states("one").back() == "ready");
}

TEST_CASE("work that never lets time pass is an error, not a hang") {
  simulation clock;
  const auto home = loop::start(clock, "busy", [](const auto&) {});
  const std::function<void()> again = [&] { home->post([&] { again(); }); };
  again();
  CHECK_HAS(thrown_by([&] { clock.settle(); }), "no time has passed");
}

TEST_CASE("a plain actor's timeouts follow the stage's clock") {
  office stage;
  stage.advance(1s);
  std::optional<duration> woken;
  spawn_plain(stage.system(), [&](caf::event_based_actor* self) -> caf::behavior {
    self->delayed_send(self, 5s, 1);
    return {[&, self](int) {
      woken = stage.elapsed();
      self->quit();
    }};
  });
  stage.advance(1min);
  CHECK(woken == 6s);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
