#include "subject.hpp"
#include <troupe/messages.hpp>

#include <caf/all.hpp>

#include <fstream>

namespace bench {
namespace {

using namespace std::chrono_literals;

struct answerer : troupe::worker<> {
  void messages(troupe::mailbox& inbox) override {
    inbox.on([](int number) { return number + 1; });
  }
};

struct asking {
  int in_flight = 1;
  troupe::duration span = 1s;
};
BOOST_DESCRIBE_STRUCT(asking, (), (in_flight, span))

/// Prints its asks a second, and stops the app.
class asker : public troupe::worker<asking> {
public:
  explicit asker(troupe::app* whole) : whole_(*whole) {}

  task<> startup(troupe::env& env) override {
    for (int i = 0; i < settings()->in_flight; ++i)
      env.job([this] { return ask(); });
    env.every(settings()->span, [this, began = env.now()] {
      fmt::print("{}\n", static_cast<double>(asks_) / seconds_since(began));
      whole_.request_stop();
    });
    co_return;
  }

private:
  task<> ask() {
    const auto other = env().actor_of("answerer");
    for (int number = 0; !env().stopping(); ++asks_, ++number)
      if (co_await env().ask<int>(other, 5s, number) != number + 1)
        env().fail("the answer is wrong");
  }

  troupe::app& whole_;
  std::uint64_t asks_ = 0;
};

void keep_asking(caf::event_based_actor* self, const caf::actor& other, int number,
                 std::chrono::steady_clock::time_point began, std::chrono::seconds span) {
  if (number % 1024 == 0 && std::chrono::steady_clock::now() - began > span) {
    fmt::print("{}\n", number / seconds_since(began));
    return;
  }
  self->request(other, 5s, number).then([=](int next) {
    keep_asking(self, other, next, began, span);
  });
}

struct idle : troupe::worker<> {
  task<> startup(troupe::env& /*env*/) override { co_return; }
};

double resident_bytes() {
  double size = 0;
  double pages = 0;
  std::ifstream{"/proc/self/statm"} >> size >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

} // namespace

void add_askers(troupe::app& app) {
  app.add<asker>("asker", &app).add<answerer>("answerer");
}

void ask_with_stock_caf(std::chrono::seconds span) {
  caf::actor_system_config config;
  caf::actor_system system{config.set("scheduler.max-threads", 1)};
  const auto other =
      system.spawn([]() -> caf::behavior { return {[](int number) { return number + 1; }}; });
  system.spawn([=](caf::event_based_actor* self) {
    keep_asking(self, other, 0, std::chrono::steady_clock::now(), span);
  });
}

/// Prints the seconds for both, and the bytes for each worker.
void start_and_stop_workers(std::size_t count, bool named) {
  std::string toml = "log.level = 'warn'\n[workers]\n";
  for (std::size_t i = 0; i < (named ? count : 1); ++i)
    toml += fmt::format("w{} = {{type = 'idle'{}}}\n", i,
                        named ? "" : fmt::format(", instances = {}", count));
  troupe::app app;
  app.add<idle>("idle").units(); // Its threads and actor system, as OTP has its VM.
  const auto before = resident_bytes();
  const auto began = std::chrono::steady_clock::now();
  app.start(troupe::config::text(toml));
  const auto grown = resident_bytes() - before;
  if (app.stop().exit_code() != 0)
    throw std::runtime_error{"the workers did not stop cleanly"};
  fmt::print("{} {}\n", seconds_since(began), grown / static_cast<double>(count));
}

} // namespace bench
