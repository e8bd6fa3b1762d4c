#include "support/checks.hpp"
#include "support/scratch_folder.hpp"
#include <troupe/core/offload.hpp>
#include <troupe/core/simulation.hpp>
#include <troupe/core/task_group.hpp>
#include <troupe/core/timer.hpp>
#include <troupe/core/usable_cores.hpp>

#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <list>
#include <random>

namespace troupe::test {
namespace {

/// One loop in virtual time, with a group of tasks.
struct bench {
  void on_loop(callback work) {
    home->post(std::move(work));
    clock.settle();
  }

  void spawn(task_function body) {
    on_loop([&] { tasks.spawn("a task", std::move(body)); });
  }

  simulation clock;
  words steps;
  std::shared_ptr<loop> home = loop::start(clock, "test", [this](const auto& failure) {
    steps.push_back("stray " + to_error(failure).message());
  });
  condition changed;
  task_group tasks{std::make_shared<scope>(*home, "test",
                                           [this](auto, const auto& failure) {
                                             steps.push_back(to_error(failure).message());
                                           }),
                   changed};
};

TEST_SUITE_BEGIN("core");

TEST_CASE("durations are read as people write them, and written back") {
  CHECK(parse_duration("1m30s") == 90s);
  CHECK(parse_duration(" 5 s ") == 5s);
  CHECK(parse_duration("1.5h") == 90min);
  for (const auto* bad : {"", "5", "s", "-1s", "1s2", "1 fortnight", "999999999999d"})
    CHECK_FALSE(parse_duration(bad));
  std::mt19937_64 random{1};
  for (int i = 0; i < 1000; ++i) {
    const duration span{static_cast<std::int64_t>(random() >> (1 + random() % 63))};
    REQUIRE(parse_duration(format_duration(span)) == span);
  }
}

TEST_CASE("timers fire in order of time, then of setting, whatever is cancelled") {
  bench bench;
  std::mt19937 random{1};
  std::list<timer> timers;
  std::vector<std::pair<duration, int>> expected;
  std::vector<std::pair<duration, int>> fired;
  bench.on_loop([&] {
    for (int i = 0; i < 500; ++i) {
      auto& added = timers.emplace_back(
          *bench.home, [&, i] { fired.emplace_back(bench.clock.now().time_since_epoch(), i); });
      expected.emplace_back(1ms * (1 + random() % 50), i);
      added.set(time_point{expected.back().first});
    }
    int position = 0;
    timers.remove_if([&](const timer&) { return position++ % 3 == 0; });
  });
  std::erase_if(expected, [](const auto& each) { return each.second % 3 == 0; });
  std::ranges::sort(expected);
  bench.clock.advance(1s);
  CHECK(fired == expected);
}

TEST_CASE("a callback that throws costs no other its turn") {
  bench bench;
  bench.home->post([] { throw std::runtime_error{"first"}; });
  bench.on_loop([&] { bench.steps.emplace_back("second"); });
  CHECK(bench.steps == words{"stray first", "second"});
}

TEST_CASE("a closed loop destroys what is posted to it") {
  bench bench;
  bench.home->close();
  const auto token = std::make_shared<int>();
  bench.on_loop([&, token] { bench.steps.emplace_back("ran"); });
  CHECK(bench.steps.empty());
  CHECK(token.use_count() == 1);
}

TEST_CASE("a cancellation ends a loop that catches std::exception") {
  bench bench;
  bench.spawn([&]() -> task<> {
    for (;;) {
      try {
        co_await sleep(1s);
      } catch (const std::exception&) {
        bench.steps.emplace_back("caught");
      }
    }
  });
  bench.on_loop([&] { bench.tasks.cancel(); });
  CHECK(bench.tasks.empty());
  CHECK(bench.steps.empty());
}

TEST_CASE("a cancellation stays, also for Asio's own operations, but not inside a shield") {
  bench bench;
  bench.spawn([&]() -> task<> {
    co_await shield(sleep(1s));
    bench.steps.emplace_back("shielded");
    boost::asio::steady_timer real{co_await boost::asio::this_coro::executor, 1h};
    co_await real.async_wait(boost::asio::use_awaitable);
    bench.steps.emplace_back("not cancelled");
  });
  bench.on_loop([&] { bench.tasks.cancel(); });
  bench.clock.advance(1s);
  CHECK(bench.steps == words{"shielded"});
  CHECK(bench.tasks.empty());
}

TEST_CASE("Asio's awaitable operators work in a task") {
  using namespace boost::asio::experimental::awaitable_operators;
  bench bench;
  bench.spawn([&]() -> task<> {
    const auto first = co_await (sleep(1h) || sleep(1s));
    const auto [a, b] = co_await (offload([] { return 1; }) && offload([] { return 2; }));
    bench.steps.push_back(fmt::format("{} {} {}", first.index(), a, b));
  });
  bench.clock.advance(1s);
  CHECK(bench.steps == words{"1 1 2"});
}

TEST_CASE("a coroutine lambda's captures outlive the call that started it") {
  bench bench;
  bench.spawn(to_task_function([&bench, text = std::string(100, 'x')]() -> task<int> {
    co_await sleep(1s);
    bench.steps.push_back(text);
    co_return 0;
  }));
  bench.clock.advance(1s);
  CHECK(bench.steps == words{std::string(100, 'x')});
}

TEST_CASE("offloaded work gives its exception, and is refused past the bound") {
  bench bench;
  bench.spawn(
      []() -> task<> { co_await offload([] { throw std::runtime_error{"thrown there"}; }); });
  bench.on_loop([&] {
    for (std::size_t i = 0; i <= thread_platform::max_waiting_offloads; ++i)
      bench.tasks.spawn("a task", [] { return offload([] {}); });
  });
  CHECK(bench.steps == words{"thrown there", "overloaded: too much offloaded work is waiting"});
}

TEST_CASE("a cgroup quota limits the usable cores") {
  const scratch_folder root;
  root.write("proc/self/cgroup", "0::/pod/app\n");
  root.write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  const auto unlimited = usable_cores(root.path());
  CHECK(unlimited >= 1);
  root.write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  CHECK(usable_cores(root.path()) == 1);
  root.write("sys/fs/cgroup/pod/cpu.max", "999900000 100000\n");
  CHECK(usable_cores(root.path()) == unlimited);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
