// Calls within one process, in virtual time.

#include "support/live.hpp"
#include "support/scripted_stage.hpp"

namespace troupe::test {
namespace {

struct factors {
  required<int> a;
  int b = 1;
};
BOOST_DESCRIBE_STRUCT(factors, (), (a, b))

constexpr rpc::method<factors, int> multiply{"multiply"};

script arithmetic(scripted_stage& stage) {
  return {.methods = [&stage](env& env, rpc::methods& rpc) {
    rpc.add(multiply, [](const factors& in) { return *in.a * in.b; });
    rpc.add("refuse", []() -> result<int> { return conflict(40907, "it is taken"); });
    rpc.add("throw", [] { throw std::runtime_error{"a private detail"}; });
    rpc.add("fail", [&env] { env.fail("it was told to"); });
    rpc.add("who",
            [](rpc::request& call) { return std::string{call.metadata("who").value_or("")}; });
    rpc.add("nap", [&stage](duration span) -> task<duration> {
      const auto left = request_context::current().deadline - loop::here().now();
      co_await sleep(span);
      stage.note("napped");
      co_return left;
    });
  }};
}

/// Runs `work` to its end with a provider for the service "sums".
void with_sums(const std::function<task<>(scripted_stage&, provider)>& work,
               const std::string& keys = "") {
  scripted_stage stage;
  stage.add("sums", arithmetic(stage));
  stage.start(keys + "\n[services.sums]\ninstances = 2");
  bool done = false;
  stage.run([&](env& env) -> task<> {
    co_await work(stage, co_await env.provider("sums"));
    done = true;
  });
  stage.advance(1min);
  CHECK(stage.logged("a job failed").empty());
  CHECK(done);
}

/// Answers "ping", and a while after its start pings `callee` from a job.
script pinging(scripted_stage& stage, const std::string& callee, duration delay) {
  return {.startup = [&stage, callee, delay](env& env) -> task<> {
            const auto other = co_await env.provider(callee);
            env.job([&stage, &env, other, delay]() -> task<> {
              co_await sleep(delay);
              stage.note(env.name() + " got " + co_await failure_of(other.call("ping")));
            });
          },
          .methods = [](env&, rpc::methods& rpc) { rpc.add("ping", [] {}); }};
}

TEST_SUITE_BEGIN("rpc");

TEST_CASE("rpc: a callee in this process needs no address, and errors keep their codes") {
  with_sums([](scripted_stage& stage, provider sums) -> task<> {
    CHECK(co_await sums.call(multiply, {6, 7}) == 42);
    CHECK(co_await sums.with({.metadata = {{"who", "ada"}}})
              .with({.timeout = 1s})
              .call<std::string>("who") == "ada");
    CHECK(co_await failure_of(sums.call("refuse")) == "40907: it is taken");
    CHECK(co_await failure_of(sums.call("throw")) == "50000: internal error");
    CHECK(stage.logged("a private detail").size() == 1);
    CHECK(co_await failure_of(sums.call("nope")) == "40400: rpcx: can't find method nope");
    CHECK(co_await failure_of(sums.call("multiply")) ==
          "40000: the value must be an object, not null");
    CHECK_HAS(co_await failure_of(sums.call<std::string>("multiply", factors{1})),
              "50200: the reply is not as");
    CHECK((co_await sums.broadcast<int>("multiply", factors{3})).at(0).reply.value() == 3);
  });
}

TEST_CASE("rpc: the deadline travels with the call, and cancels its handler") {
  with_sums([](scripted_stage& stage, provider sums) -> task<> {
    const auto hurried = sums.with({.timeout = 2s});
    CHECK(co_await hurried.call<duration>("nap", 2s - 1ms) == 2s);
    CHECK_HAS(co_await failure_of(hurried.call("nap", 2s + 1ms)), "50492: ");
    co_await sleep(5s);
    CHECK(stage.steps == words{"napped"});
  });
}

TEST_CASE("rpc: a oneway call returns at once, and runs") {
  with_sums([](scripted_stage& stage, provider sums) -> task<> {
    co_await sums.notify("nap", 1s);
    co_await sums.notify("throw");
    CHECK(stage.steps.empty());
    co_await sleep(2s);
    CHECK(stage.steps == words{"napped"});
  });
}

TEST_CASE("rpc: calls wait for the next instance of a callee that has failed") {
  with_sums([](scripted_stage& stage, provider sums) -> task<> {
    co_await sums.call("fail");
    co_await sums.call("fail");
    CHECK(co_await sums.call(multiply, {5}) == 5);
    CHECK(stage.elapsed() >= 80ms);
  });
}

TEST_CASE("rpc: past max_calls, a call is refused at once") {
  with_sums(
      [](scripted_stage& stage, provider sums) -> task<> {
        co_await at_once(3, [&](int i) -> task<> {
          CHECK_HAS(co_await failure_of(sums.call("nap", 1s)), i < 2 ? "nothing" : "50390: ");
        });
        CHECK(stage.steps.size() == 2);
      },
      "providers.sums.max_calls = 2");
}

TEST_CASE("rpc: with no callee the start succeeds, and calls work once there is one") {
  scripted_stage stage;
  stage.add("sums", arithmetic(stage));
  stage.start("");
  provider kept;
  stage.run([&](env& env) -> task<> {
    kept = co_await env.provider("sums");
    for (int i = 0; i < 3; ++i, co_await sleep(1s))
      stage.note(co_await failure_of(kept.call(multiply, {1})));
  });
  stage.app.install("sums", config::text(""));
  stage.advance(1s);
  stage.app.uninstall("sums");
  stage.advance(5s);
  const std::string none = "50391: the service \"sums\" has no endpoint";
  CHECK(stage.steps == words{none, "nothing", none});
  stage.request_stop();
  CHECK_HAS(thrown_by([&] { std::ignore = kept.call("who"); }), "has been released");
}

TEST_CASE("rpc: a callee serves until its caller has stopped") {
  scripted_stage stage;
  stage.add("a", pinging(stage, "b", 3s))
      .add("b", pinging(stage, "c", 4s))
      .add("c", pinging(stage, "nobody", 1h));
  stage.start("[services.a]\n[services.b]\n[services.c]");
  stage.request_stop();
  stage.advance(1min);
  CHECK(stage.steps == words{"a got nothing", "b got nothing"});
  CHECK(stage.time_of("b", state::stopping) == 3s);
  CHECK(stage.time_of("c", state::stopping) == 4s);
}

TEST_CASE("rpc: callers in a cycle drain together, and what they call waits for them") {
  scripted_stage stage;
  stage.add("a", pinging(stage, "b", 1s))
      .add("b", pinging(stage, "a", 3s))
      .add("self", pinging(stage, "self", 2s))
      .add("base");
  stage.start("services = {a.needs = ['base'], b.instances = 1, self.instances = 1, base = {}}");
  stage.request_stop();
  stage.advance(1min);
  CHECK(stage.steps == words{"a got nothing", "self got nothing", "b got nothing"});
  CHECK(stage.time_of("a", state::stopping) == 0s);
  CHECK(stage.time_of("b", state::stopping) == 0s);
  CHECK(stage.time_of("base", state::stopping) >= 3s);
  CHECK(stage.time_of("base", state::stopped) < 4s);
  CHECK(stage.ended.value().status == exit_status::clean);
}

TEST_CASE("rpc: what cannot work in a config says why") {
  scripted_stage stage;
  stage.add("a").add("b");
  const auto refusal = [&](const char* toml) {
    return thrown_by([&] { stage.app.check(config::text(toml)); });
  };
  CHECK_HAS(refusal("workers.a.singleton = true"), "needs [discovery]");
  CHECK_HAS(refusal("workers = {a = {singleton = true}, b.needs = ['a']}"), "which is a singleton");
  CHECK_HAS(refusal("workers.a = {singleton = true, instances = 2}"), "must be 1 for a singleton");
  CHECK_HAS(thrown_by([] { app{}.check(config::text("discovery.url = 'etcd://host'")); }),
            "app.use<troupe::etcd>()");
  CHECK_HAS(refusal("services.a.grpc = ':1'"), "app.use<troupe::grpc>()");
  CHECK_HAS(refusal("workers.a.rpc = ':1'"), "only for a service");
  CHECK_HAS(refusal("providers.a.endpoints = ['users']"), "a host and a port");
  CHECK_HAS(refusal("providers.a.endpoints = ['a:1?weight=two']"), "a weight that is not");
  CHECK(refusal("services.a.rpc.limits.request_timeout = '1m'") == "nothing");
  CHECK_HAS(refusal("services.a.rpc = {listen = ':1', wieght = 2}"), "did you mean \"weight\"");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
