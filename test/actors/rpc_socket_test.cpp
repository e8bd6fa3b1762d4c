// Calls between two apps, over loopback.

#include "support/live.hpp"

namespace troupe::test {
namespace {

class named_service : public service<> {
public:
  void methods(rpc::methods& rpc) override {
    rpc.add("name", [this] { return env().name() + std::to_string(env().index()); });
    rpc.add("echo", [](blob sent) { return sent; });
    rpc.add("grow", [](std::size_t size) { return std::string(size, 'x'); });
    rpc.add("nap", [](int ms) -> task<int> {
      co_await sleep(std::chrono::milliseconds{ms});
      co_return ms;
    });
    rpc.add("count", [this] { return ++count_; });
    rpc.add("open", [this] { return env().listen("127.0.0.1:0").port; });
    rpc.add("endpoints", [this] { return env().endpoints("far").size(); });
  }

private:
  int count_ = 0;
};

/// An app that serves "far".
struct far_app {
  explicit far_app(const std::string& keys = "") {
    running.log_to([](const log_record&) {}).add<named_service>("far");
    running.start(config::text("[services.far.rpc]\nlisten = '127.0.0.1:0'\n" + keys));
  }

  std::string address() const { return running.address_of("far", protocol::rpc).text(); }

  app running;
};

void with_far(const std::string& keys, const std::function<task<>(provider)>& work) {
  run_live("url = 'sqlite::memory:'\n[providers.far]\n" + keys,
           [&](env& env) -> task<> { co_await work(co_await env.provider("far")); });
}

TEST_SUITE_BEGIN("rpc over sockets");

TEST_CASE("rpc: calls share a connection, and replies may come in any order") {
  const far_app far{"token = 'sesame'"};
  const auto endpoints = fmt::format("endpoints = ['{}']\n", far.address());
  with_far(endpoints + "token = 'sesame'\ngzip = true", [](provider far) -> task<> {
    co_await at_once(200, [&](int i) -> task<> {
      CHECK(co_await far.call<int>("nap", (200 - i) % 50) == (200 - i) % 50);
    });
    for (const auto format : {rpc::encoding::raw, rpc::encoding::json, rpc::encoding::msgpack})
      for (const std::size_t size : {0, 10, 3'000'000}) {
        const blob sent(size, std::byte{0xfe});
        CHECK((co_await far.with({.encoding = format}).call<blob>("echo", sent) == sent));
      }
    co_await far.notify("count");
    CHECK(co_await far.call<int>("count") == 2);
  });
  with_far(endpoints, [](provider far) -> task<> {
    CHECK_HAS(co_await failure_of(far.call("name")), "40100: ");
  });
}

TEST_CASE("rpc: a call or a reply that is too large fails alone") {
  const far_app far{"limits.max_frame = '64KiB'"};
  with_far(fmt::format("endpoints = ['{}']\nmax_frame = '64KiB'", far.address()), [](provider far) {
    return at_once(3, [far](int i) -> task<> {
      if (i == 0)
        CHECK(co_await far.call<int>("nap", 50) == 50);
      else if (i == 1)
        CHECK_HAS(co_await failure_of(far.call("echo", blob(70'000))), "41300: ");
      else
        CHECK_HAS(co_await failure_of(far.call("grow", 70'000)), "the reply is larger than 64KiB");
    });
  });
}

TEST_CASE("rpc: endpoints get their weights' shares, labels choose among them, and a broadcast "
          "reaches all") {
  const far_app first;
  const far_app second;
  std::optional<far_app> gone{std::in_place};
  const auto keys = fmt::format("endpoints = ['{}?weight=3&zone=a', '{}?zone=b', '{}?zone=b']",
                                first.address(), second.address(), gone->address());
  gone.reset();
  with_far(keys, [&](provider far) -> task<> {
    for (int i = 0; i < 400; ++i)
      co_await far.call("count");
    const auto counts = co_await far.broadcast<int>("count");
    REQUIRE(counts.size() == 3);
    CHECK(counts[0].endpoint == first.address());
    CHECK(std::abs(counts[0].reply.value() - 301) <= 2);
    CHECK(counts[0].reply.value() + counts[1].reply.value() == 402);
    CHECK(counts[2].reply.error().kind() == error_kind::unreachable);
    for (int i = 1; i <= 5; ++i)
      CHECK(co_await far.with({.labels = {{"zone", "b"}}}).call<int>("count") ==
            counts[1].reply.value() + i);
    CHECK_HAS(co_await failure_of(far.with({.labels = {{"zone", "c"}}}).call("count")), "50391: ");
  });
}

TEST_CASE("rpc: env.listen adds an address, which discovery lists") {
  const far_app far;
  int port = 0;
  with_far(fmt::format("endpoints = ['{}']", far.address()), [&](provider far) -> task<> {
    // The same wanted address is the same listener.
    port = co_await far.call<int>("open");
    CHECK(co_await far.call<int>("endpoints") == 1);
  });
  CHECK(far.address() == fmt::format("127.0.0.1:{}", port));

  app plain;
  plain.log_to([](const log_record&) {}).add<named_service>("far");
  plain.start(config::text("services.far.rpc = 'localhost:0'"));
  with_far(fmt::format("endpoints = ['localhost:{}']", plain.address_of("far", protocol::rpc).port),
           [&](provider far) -> task<> {
             port = co_await far.call<int>("open");
             CHECK(co_await far.call<int>("endpoints") == 2);
           });
  with_far(fmt::format("endpoints = ['127.0.0.1:{}']", port),
           [](provider far) -> task<> { CHECK(co_await far.call<std::string>("name") == "far0"); });
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
