#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "service.hpp"
#include <troupe/sqlite/sqlite.hpp>
#include <troupe/test/stage.hpp>

#include <doctest/doctest.h>

TEST_CASE("a visit") {
  troupe::test::stage stage;
  stage.app.use<troupe::sqlite>().add<greeter_service>("greeter");
  stage.start(troupe::config::text(R"(
    components.db.url = "sqlite::memory:"
    services.greeter.http = ":8080"
  )"));
  REQUIRE(stage.post("greeter", "/visits", R"({"name": "ada"})").status == 202);

  SUBCASE("is counted five seconds later") {
    CHECK(stage.get("greeter", "/visits").body == "[]");
    stage.advance(std::chrono::seconds{5});
    CHECK(stage.get("greeter", "/visits").body == R"([{"name":"ada","visits":1}])");
  }

  SUBCASE("is not lost to a stop") {
    CHECK(stage.app.stop().exit_code() == 0);
    CHECK(stage.logged("recorded ada").size() == 1);
  }
}
