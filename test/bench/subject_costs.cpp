// The small things that a handler does, each in operations for a second of the process's CPU time.

#include "subject.hpp"
#include <troupe/config/toml.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <fmt/chrono.h>

#include <random>

namespace bench {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;

constexpr int batch = 2000;

class meter {
public:
  explicit meter(std::chrono::seconds span) : end_(std::chrono::steady_clock::now() + span) {}
  ~meter() { fmt::print("{}\n", count_ / (cpu_seconds() - cpu_)); }

  /// Counts so many more, unless the time is up.
  bool goes_on(int count) {
    const bool has_time = std::chrono::steady_clock::now() < end_;
    count_ += has_time ? count : 0;
    return has_time;
  }

private:
  std::chrono::steady_clock::time_point end_;
  double cpu_ = cpu_seconds();
  double count_ = 0;
};

struct costs : troupe::worker<> {
  task<> command(std::span<const std::string> args) override {
    const auto& work = args[0];
    const auto orders = env().counter("orders", "Orders.");
    for (meter run{std::chrono::seconds{std::stoi(args[1])}}; run.goes_on(batch);) {
      if (work == "log")
        for (int i = 0; i < batch; ++i)
          log().info({{"order", i}}, "stored {} rows", i);
      else if (work == "counter")
        for (int i = 0; i < batch; ++i)
          orders.add();
      else if (work == "span")
        for (int i = 0; i < batch; ++i)
          env().span("step").set("order", i);
      else if (work == "job")
        for (int i = 0; i < batch; ++i)
          env().job([] {});
      else
        for (int i = 0; i < batch; ++i)
          co_await env().sleep(1ns);
      // The threads that write logs and spans must keep up, or they would drop some.
      if (work != "counter")
        co_await env().sleep(work == "log" || work == "span" ? 10ms : 0ms);
    }
  }
};

struct greeting {
  int version = 0;
};
BOOST_DESCRIBE_STRUCT(greeting, (), (version))

struct reloaded : troupe::worker<greeting> {};

/// Twenty workers, the settings of one of which have changed.
std::string config_of(int version) {
  std::string toml = "log.level = 'warn'\n";
  for (int i = 0; i < 20; ++i)
    toml +=
        fmt::format("[workers.w{}]\ntype = 'w'\nsettings.version = {}\n", i, i == 0 ? version : 0);
  return toml;
}

void bare_batch(std::string_view work, asio::io_context& io) {
  static std::atomic<double> orders;
  static std::mt19937_64 random{std::random_device{}()};
  const auto now = [] { return std::chrono::system_clock::now(); };
  std::string text;
  const auto out = std::back_inserter(text);
  if (work == "log")
    for (int i = 0; i < batch; ++i)
      fmt::format_to(out,
                     R"({{"time":"{:%FT%T}.{:06}Z","level":"info","unit":"costs","instance":0,)"
                     R"("order":{},"message":"stored {} rows"}})"
                     "\n",
                     fmt::gmtime(now()), i, i, i);
  else if (work == "counter")
    for (int i = 0; i < batch; ++i)
      orders.fetch_add(1, std::memory_order_relaxed);
  else if (work == "span")
    for (int i = 0; i < batch; ++i)
      fmt::format_to(out,
                     R"({{"traceId":"{:016x}{:016x}","spanId":"{:016x}","name":"step","kind":1,)"
                     R"("startTimeUnixNano":"{}","endTimeUnixNano":"{}",)"
                     R"("attributes":[{{"key":"order","value":{{"intValue":"{}"}}}}]}},)",
                     random(), random(), random(), now().time_since_epoch().count(),
                     now().time_since_epoch().count(), i);
  else if (work == "job")
    for (int i = 0; i < batch; ++i)
      asio::co_spawn(io, []() -> task<> { co_return; }, asio::detached);
  else
    asio::co_spawn(
        io,
        [&]() -> task<> {
          for (int i = 0; i < batch; ++i)
            co_await asio::steady_timer{io, 1ns}.async_wait(asio::use_awaitable);
        },
        asio::detached);
  std::fwrite(text.data(), 1, text.size(), stderr);
  io.restart();
  io.run();
}

} // namespace

void add_costs(troupe::app& app) {
  app.add<costs>("costs");
}

void reload(std::chrono::seconds span) {
  troupe::app app;
  app.add<reloaded>("w").start(troupe::config::text(config_of(0)));
  int version = 0;
  for (meter run{span}; run.goes_on(1);)
    app.reload(troupe::config::text(config_of(++version)));
}

void bare_cost(std::string_view work, std::chrono::seconds span) {
  asio::io_context io{1};
  for (meter run{span}; run.goes_on(work == "reload" ? 1 : batch);)
    if (work == "reload")
      static_cast<void>(toml::parse(config_of(1)));
    else
      bare_batch(work, io);
}

} // namespace bench
