#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include "service.hpp"
#include <troupe/test/stage.hpp>

#include <doctest/doctest.h>

TEST_CASE("it greets as its settings say") {
  troupe::test::stage stage;
  stage.app.add<greeter_service>("greeter");
  stage.start(troupe::config::text(R"(
    services.greeter.http = ":8080"
    services.greeter.settings.greeting = "Hi"
  )"));

  CHECK(stage.get("greeter", "/hello/ada").body == "Hi, ada!");
}
