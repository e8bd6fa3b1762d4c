#pragma once

#include <troupe/troupe.hpp>

/// Filled from the service's `settings` table in troupe.toml.
struct options {
  std::string greeting = "Hello";
};
BOOST_DESCRIBE_STRUCT(options, (), (greeting))

struct visitor {
  troupe::required<std::string> name;
};
BOOST_DESCRIBE_STRUCT(visitor, (), (name))

struct card {
  std::string message;
};
BOOST_DESCRIBE_STRUCT(card, (), (message))

struct tally {
  std::string name;
  std::int64_t visits = 0;
};
BOOST_DESCRIBE_STRUCT(tally, (), (name, visits))

class greeter_service : public troupe::service<options> {
public:
  static void validate(const options& proposed) {
    if (proposed.greeting.empty())
      throw troupe::invalid("greeting must not be empty");
  }

  void routes(troupe::http::router& http) override {
    http.get("/hello/{name}", [this](troupe::http::request& req) {
      return fmt::format("{}, {}!", settings()->greeting, req.param("name"));
    });
    http.post("/cards", [this](const visitor& who) {
      return card{fmt::format("{}, {}!", settings()->greeting, *who.name)};
    });
    http.get("/visits", [this] {
      return db_->query<tally>("SELECT name, count(*) AS visits FROM visits GROUP BY name");
    });
    http.post("/visits", [this](troupe::http::request& req, const visitor& who) {
      env().job([this, name = *who.name] { return record(name); });
      req.reply().status(202);
    });
  }

  troupe::task<> startup(troupe::env& env) override {
    db_ = co_await env.require<troupe::sql>("db");
    co_await db_->execute("CREATE TABLE IF NOT EXISTS visits (name TEXT NOT NULL)");
  }

private:
  troupe::handle<troupe::sql> db_;

  troupe::task<> record(std::string name) {
    co_await troupe::sleep(std::chrono::seconds{5}); // Stands for slow work.
    co_await db_->execute("INSERT INTO visits VALUES (?)", name);
    log().info("recorded {}", name);
  }
};
