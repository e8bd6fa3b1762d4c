// Greets callers and counts the greetings in a database, without losing one to a graceful stop.
// With Redis it keeps a leaderboard, and with Kafka it announces each new count.

#include "demo.grpc.pb.h"
#include "every_part.hpp"
#include "ledger.hpp"

#include <set>

using namespace std::chrono_literals;

namespace {

struct options {
  std::string greeting = "Hello";
};
BOOST_DESCRIBE_STRUCT(options, (), (greeting))

struct visitor {
  troupe::required<std::string> name;
};
BOOST_DESCRIBE_STRUCT(visitor, (), (name))

struct greeting {
  std::string message;
};
BOOST_DESCRIBE_STRUCT(greeting, (), (message))

struct tally {
  std::string name;
  std::int64_t count = 0;
};
BOOST_DESCRIBE_STRUCT(tally, (), (name, count))

class demo_service : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    http.get("/api/v1/hello/{name}",
             [this](troupe::http::request& req) { return greet(req.param("name")); });
    http.get("/api/v1/hello/stats/{name}",
             [this](troupe::http::request& req) { return stats(std::string{req.param("name")}); });
    http.get("/api/v1/top", [this] { return top(); });
  }

  void methods(troupe::rpc::methods& rpc) override {
    rpc.add("greet", [this](const visitor& who) { return greet(*who.name); });
  }

  void grpc_methods(troupe::grpc_registry& grpc) override {
    grpc.add<demo::Greeter>("greet", [this](const demo::Visitor& who) {
      demo::Greeting reply;
      reply.set_message(greet(who.name()).value().message);
      return reply;
    });
  }

  troupe::task<> startup(troupe::env& env) override {
    co_await ledger_.open(co_await env.require<troupe::sql>("db"));
    redis_ = co_await env.find<troupe::redis>("redis");
    kafka_ = co_await env.find<troupe::kafka>("kafka");
    env.every(1s, [this] { return store(); });
    env.every(1s, [this] { return announce(); });
  }

  // By now every request and the last intervals have ended, and the components are still connected.
  troupe::task<> shutdown(std::string_view /*reason*/) override {
    // This is the last chance, so it outwaits a lock or an outage for as long as the stop allows.
    while (!ledger_.is_stored()) {
      try {
        co_await store();
        continue;
      } catch (const std::exception& failure) {
        log().warn("cannot store the last greetings yet: {}", failure.what());
      }
      co_await troupe::sleep(250ms);
    }
    co_await announce();
  }

private:
  troupe::result<greeting> greet(std::string_view name) {
    if (const auto counted = ledger_.add(name); !counted)
      return counted.error();
    return greeting{fmt::format("{}, {}!", settings()->greeting, name)};
  }

  troupe::task<tally> stats(std::string name) {
    co_return tally{name, co_await ledger_.count(name)};
  }

  troupe::task<std::vector<tally>> top() {
    if (!redis_)
      throw troupe::not_found("the leaderboard needs [components.redis] in the config");
    const auto reply = co_await redis_->command("ZRANGE", "greetings", 0, 9, "REV", "WITHSCORES");
    std::vector<tally> leaders;
    for (auto each = reply.items().begin(); each != reply.items().end(); each += 2)
      leaders.push_back({each[0].text(), each[1].integer()});
    co_return leaders;
  }

  troupe::task<> store() {
    for (const auto& [name, count] : co_await ledger_.store())
      if ((redis_ || kafka_) && changed_.size() < ledger::max_names)
        changed_.insert(name);
  }

  /// It sends totals, so that sending one twice does no harm.
  troupe::task<> announce() {
    for (auto left = changed_.size(); left > 0; --left) {
      auto name = changed_.extract(changed_.begin());
      try {
        const auto total = co_await stats(name.value());
        if (redis_)
          co_await redis_->command("ZADD", "greetings", "GT", total.count, total.name);
        if (kafka_)
          co_await kafka_->produce("greetings", total.name, troupe::json::encode(total));
      } catch (const std::exception& failure) {
        changed_.insert(std::move(name));
        log().warn("{} count(s) are not announced yet: {}", changed_.size(), failure.what());
        co_return;
      }
    }
  }

  ledger ledger_;
  troupe::handle<troupe::redis> redis_;
  troupe::handle<troupe::kafka> kafka_;
  std::set<std::string> changed_;
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  return use_every_part(app).add<demo_service>("demo").main(argc, argv);
}
