// Uses components on request, for the tests that break their servers from outside.

#include "../sample/every_part.hpp"
#include <troupe/core/task_group.hpp>

using namespace std::chrono_literals;

namespace {

struct options {
  /// Has `shutdown` write this key.
  std::string farewell;
  /// Has it consume the topic "numbers" and print each value.
  std::string group;
  std::string dead_letter;
  troupe::duration handling_time{};
  /// The value whose handler throws, and how often.
  std::string poison;
  int poison_failures = INT_MAX;
};
BOOST_DESCRIBE_STRUCT(options, (),
                      (farewell, group, dead_letter, handling_time, poison, poison_failures))

/// Writes to the component "store", whatever its driver.
class patron : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    http.get("/write/{key}",
             [this](troupe::http::request& req) { return write(std::string{req.param("key")}); });
    // Nothing awaits these records but the disconnect.
    http.get("/scatter/{count}",
             [this](troupe::http::request& req) { return scatter(req.param<int>("count")); });
  }

  troupe::task<> startup(troupe::env& env) override {
    store_ = co_await env.require<troupe::component>("store");
    if (auto* db = store_.connected() ? as<troupe::sql>() : nullptr)
      co_await db->execute("CREATE TABLE IF NOT EXISTS writes (name VARCHAR(200))");
    if (!settings()->group.empty())
      env.block("consumer", [this] {
        return as<troupe::kafka>()->consume(
            {.group = settings()->group,
             .topics = {"numbers"},
             .dead_letter = settings()->dead_letter},
            [this](const troupe::kafka_record& record) { return handle(record); });
      });
  }

  troupe::task<> shutdown(std::string_view /*reason*/) override {
    if (!settings()->farewell.empty())
      co_await write(settings()->farewell);
  }

private:
  template <class Driver>
  Driver* as() const {
    return dynamic_cast<Driver*>(&*store_);
  }

  troupe::task<std::string> write(std::string key) {
    if (auto* db = as<troupe::sql>())
      co_await db->execute("INSERT INTO writes VALUES (?)", key);
    else if (auto* redis = as<troupe::redis>())
      co_await redis->command("INCR", key);
    else if (auto* cache = as<troupe::memcache>())
      co_await cache->set(key, "1");
    else
      co_await as<troupe::kafka>()->produce("writes", key, key);
    co_return "written";
  }

  troupe::task<> scatter(int count) {
    troupe::condition changed;
    troupe::task_group calls{troupe::fiber::of(co_await boost::asio::this_coro::executor), changed};
    for (int i = 0; i < count; ++i)
      calls.spawn("a write",
                  troupe::to_task_function([this, i] { return write(std::to_string(i)); }));
    co_await calls.end_by(troupe::never);
  }

  troupe::task<> handle(const troupe::kafka_record& record) {
    const auto given = settings();
    if (record.value == given->poison && failures_++ < given->poison_failures)
      throw std::runtime_error{"the record is poison"};
    // Before the wait, so that a handler which is cut short shows as a repeat.
    fmt::print("{} {}\n", record.partition, record.value.value_or(""));
    std::fflush(stdout);
    if (given->handling_time > 0s)
      co_await troupe::sleep(given->handling_time);
  }

  troupe::handle<troupe::component> store_;
  int failures_ = 0;
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  return use_every_part(app).add<patron>("patron").main(argc, argv);
}
