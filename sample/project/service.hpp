#pragma once

#include <troupe/troupe.hpp>

/// Filled from the service's `settings` table in troupe.toml.
struct options {
  std::string greeting = "Hello";
};
BOOST_DESCRIBE_STRUCT(options, (), (greeting))

class greeter_service : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    http.get("/hello/{name}", [this](troupe::http::request& req) {
      return fmt::format("{}, {}!", settings()->greeting, req.param("name"));
    });
  }
};
