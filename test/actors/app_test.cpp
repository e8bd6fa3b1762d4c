// On real threads, in real time.

#include "support/checks.hpp"
#include "support/plain_actor.hpp"
#include <troupe/messages.hpp>
#include <troupe/troupe.hpp>

#include <caf/all.hpp>

#include <semaphore>

namespace troupe::test {
namespace {

struct options {
  std::string word = "default";
};
BOOST_DESCRIBE_STRUCT(options, (), (word))

/// What units have done, from any thread.
class diary {
public:
  void note(std::string step) {
    const std::lock_guard lock{mutex_};
    steps_.push_back(std::move(step));
  }

  words steps() const {
    const std::lock_guard lock{mutex_};
    return steps_;
  }

private:
  mutable std::mutex mutex_;
  words steps_;
};

class diarist : public worker<options> {
public:
  diarist(diary* book, std::vector<int> own) : book_(*book) {
    own.push_back(0);
    book_.note(fmt::format("made {} {}", settings()->word, own.size()));
  }

  ~diarist() override { book_.note("destroyed"); }

  task<> shutdown(std::string_view reason) override { co_return book_.note(std::string{reason}); }

private:
  diary& book_;
};

/// Runs a function as its startup.
class starter : public worker<> {
public:
  explicit starter(std::function<void(troupe::env&)> work) : work_(std::move(work)) {}
  task<> startup(troupe::env& env) override { co_return work_(env); }

private:
  std::function<void(troupe::env&)> work_;
};

void ignore(const log_record& /*record*/) {}

TEST_SUITE_BEGIN("app");

TEST_CASE("an app's destructor stops it in order, and its log goes to the host's sink") {
  diary book;
  words lines;
  {
    app app;
    app.add<diarist>("d", &book, std::vector<int>{}).log_to([&](const log_record& record) {
      lines.push_back(record.message);
    });
    app.start(
        config::text("runtime.threads = 1\n[workers.d]\ninstances = 2\nsettings.word = 'given'"));
    CHECK(book.steps() == words{"made given 1", "made given 1"});
  }
  auto steps = book.steps();
  CHECK(std::ranges::count(steps, "the app is being destroyed") == 2);
  CHECK(steps.back() == "destroyed");
  CHECK(lines.back() == "stopped");
}

TEST_CASE("two apps run in one process, each with its own units") {
  diary book;
  std::array<app, 2> apps;
  for (auto& each : apps)
    each.add<diarist>("d", &book, std::vector<int>{})
        .log_to(ignore)
        .start(config::text("[workers.d]"));
  CHECK(apps[0].stop().status == exit_status::clean);
  CHECK_FALSE(apps[1].unready());
  CHECK(apps[1].units().back().state == state::ready);
}

TEST_CASE("install and stop work from any thread, actor or observer") {
  diary book;
  caf::actor_system_config settings;
  // The default scheduler has spin locks, which ThreadSanitizer cannot see into.
  caf::actor_system system{settings.set("scheduler.policy", caf::atom("sharing"))};
  app app{system};
  app.add<diarist>("d", &book, std::vector<int>{}).log_to(ignore).start({});
  const auto table = config::text("type = 'd'");
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i)
      threads.emplace_back([&, i] { app.install(fmt::format("t{}", i), table); });
  }
  app.observe([&](const transition& t) {
    if (t.unit == "from_actor" && t.to == state::ready) {
      app.install("from_observer", table);
      app.request_stop("by an observer");
    }
  });
  spawn_plain(system, [&](auto*) {
    app.install("from_actor", table);
    return caf::behavior{};
  });
  CHECK(app.wait().reason == "by an observer");
  CHECK(std::ranges::count(book.steps(), "by an observer") == 10);
  system.await_all_actors_done();
}

TEST_CASE("a Block on a thread of its own is told to stop by its token, and is awaited") {
  diary book;
  std::binary_semaphore running{0};
  app app;
  app.log_to(ignore).add<starter>("s", [&](env& env) {
    env.add_closer([&] { book.note("closer"); });
    env.block("thread", [&](const std::stop_token& token) {
      std::binary_semaphore told{0};
      const std::stop_callback on_stop{token, [&] { told.release(); }};
      running.release();
      told.acquire();
      env.post([&] { book.note("posted"); });
    });
  });
  app.start(config::text("[workers.s]"));
  running.acquire();
  CHECK(app.stop().status == exit_status::clean);
  CHECK(book.steps() == words{"posted", "closer"});
}

TEST_CASE("a plain actor that a unit has leaked is named, and hangs nothing") {
  app app;
  app.log_to(ignore).add<starter>("s", [](env& env) {
    spawn_plain(env.system(), [](caf::event_based_actor* self) -> caf::behavior {
      return {[keep = caf::actor_cast<caf::actor>(self)](int) {}};
    });
  });
  app.start(config::text("shutdown.timeout = '200ms'\n[workers.s]"));
  const auto result = app.stop();
  CHECK(result.status == exit_status::abandoned);
  CHECK_HAS(result.problems.at(0), "1 plain CAF actor");
}

TEST_CASE("an owned actor system ends, even though the host and a unit have spawned in it") {
  {
    app app;
    app.log_to(ignore).add<starter>(
        "s", [](env& env) { spawn_plain(env.system(), [](auto*) { return caf::behavior{}; }); });
    spawn_plain(app.system(), [](auto*) { return caf::behavior{}; });
    app.start(config::text("[workers.s]"));
    CHECK(app.stop().status == exit_status::clean);
  }
  CHECK(caf::logger::current_logger() == nullptr);
}

TEST_CASE("a unit's object can be made only by an app") {
  CHECK_HAS(thrown_by([] { starter{{}}; }), "app.add<>()");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
