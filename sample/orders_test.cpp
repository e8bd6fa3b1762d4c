// Tests of a service on the stage: with no socket, no thread, and no waiting.

#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "orders.hpp"
#include <troupe/test/stage.hpp>

#include <doctest/doctest.h>

using namespace std::chrono_literals;

struct slow_store : order_store {
  slow_store(const troupe::component_config& /*config*/, int* saved) : saved(saved) {}

  troupe::task<> connect() override { co_return; }

  troupe::task<> save(std::string /*item*/) override {
    co_await troupe::sleep(2s);
    ++*saved;
  }

  int* saved;
};

const auto config = troupe::config::text(R"(
  components.db.url = "postgres://db/shop"
  services.orders.http = ":8080"
)");

TEST_CASE("an order is accepted at once, and stored later") {
  int saved = 0;
  troupe::test::stage stage;
  stage.app.add<orders>("orders");
  stage.fake<slow_store>("db", &saved).start(config);

  CHECK(stage.post("orders", "/orders", "tea").body == "1");
  CHECK(stage.call<int>("orders", "count") == 1);
  CHECK(saved == 0);
  stage.advance(2s);
  CHECK(saved == 1);
}

TEST_CASE("no accepted order is lost, whenever the service crashes and the process stops") {
  for (const auto seed : troupe::test::seeds(200)) {
    int saved = 0;
    troupe::test::stage stage{seed};
    stage.app.add<orders>("orders");
    stage.fake<slow_store>("db", &saved).start(config);

    stage.after_steps(stage.random(10), [&] { stage.fail("orders"); });
    stage.after_steps(10 + stage.random(50), [&] { stage.app.request_stop(); });
    int accepted = 0;
    for (int i = 0; i < 5; ++i) {
      const auto reply = stage.await(stage.send("orders", {.method = "POST", .url = "/orders"}));
      accepted += reply && reply.value().ok() ? 1 : 0;
    }
    stage.app.wait();
    REQUIRE(saved == accepted);
  }
}
