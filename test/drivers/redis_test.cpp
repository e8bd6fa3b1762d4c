#include "support/live.hpp"
#include <troupe/redis/redis.hpp>

namespace troupe::test {
namespace {

void with_redis(const std::function<task<>(redis&)>& work, const std::string& keys = "") {
  with_component<redis>(
      server_url("redis"),
      [&](redis& it) -> task<> {
        co_await it.command("FLUSHALL");
        co_await work(it);
      },
      keys);
}

task<std::int64_t> redis_statistic(redis& it, std::string name) {
  const auto info = co_await it.command<std::string>("INFO", "everything");
  co_return std::stoll(info.substr(info.find(name + ":") + name.size() + 1, 20));
}

task<> until_blocked(redis& it) {
  return eventually(
      [&it]() -> task<bool> { co_return co_await redis_statistic(it, "blocked_clients") > 0; });
}

SERVER_SUITE_BEGIN;

TEST_CASE("redis: any bytes go in and come out, and nil is not empty") {
  with_redis([](redis& it) -> task<> {
    const std::string key{"k \r\n\0*1", 7};
    std::string large(3'000'000, '\0');
    large.replace(1000, 4, "\r\n$5");
    for (const auto& value : {std::string{}, key, large}) {
      co_await it.set(key, value);
      CHECK((co_await it.get(key) == value));
    }
    CHECK_FALSE(co_await it.get("absent"));
    co_await it.set("brief", "x", 90s);
    CHECK(co_await it.command<std::int64_t>("PTTL", "brief") > 80'000);

    using fields = std::map<std::string, double>;
    const fields given{{"a", 1.5}, {"b", -2}};
    CHECK(co_await it.command<std::int64_t>("HSET", "hash", given) == 2);
    CHECK(co_await it.command<fields>("HGETALL", "hash") == given);
    const auto both =
        co_await it.command<std::vector<std::optional<std::string>>>("MGET", "brief", "absent");
    CHECK((both == std::vector<std::optional<std::string>>{"x", std::nullopt}));
    CHECK(co_await it.command<bool>("SET", "once", 1, "NX"));
    CHECK_FALSE(co_await it.command<bool>("SET", "once", 1, "NX"));
  });
}

TEST_CASE("redis: a refusal names its cause, and costs no other call") {
  with_redis([](redis& it) -> task<> {
    co_await it.set("word", "x");
    CHECK_HAS(co_await failure_of(it.command("INCR", "word")), "not an integer");
    CHECK_HAS(co_await failure_of(it.command("NOPE")), "unknown command");
    CHECK_HAS(co_await failure_of(it.command<std::string>("GET", "absent")), "std::optional");
    CHECK_HAS(co_await failure_of(it.command("multi")), "use transaction()");
    CHECK_HAS(co_await failure_of(it.command("SELECT", 2)), "in the url");
    CHECK_HAS(co_await failure_of(it.command("client", "reply", "off")), "others share");
    CHECK(co_await it.get("word") == "x");
  });
}

TEST_CASE("redis: the commands of many callers go out together, and each gets its own reply") {
  with_redis([](redis& it) -> task<> {
    const auto before = co_await redis_statistic(it, "total_reads_processed");
    co_await at_once(100, [&](int caller) -> task<> {
      for (std::int64_t i = 1; i <= 20; ++i)
        CHECK(co_await it.command<std::int64_t>("INCRBY", caller, caller) == i * caller);
    });
    CHECK(co_await redis_statistic(it, "total_reads_processed") - before < 200);
  });
}

TEST_CASE("redis: a cancelled call leaves its reply to nobody") {
  with_redis(
      [](redis& it) -> task<> {
        CHECK(co_await cancel_after(
            20ms, to_task_function([&] { return it.command("DEBUG", "SLEEP", 0.5); })));
        CHECK(co_await it.command<std::string>("ECHO", "mine") == "mine");
      },
      "pool_size = 1");
}

TEST_CASE("redis: a late reply is an unknown outcome, and the command is not sent again") {
  with_redis(
      [](redis& it) -> task<> {
        CHECK_HAS(co_await failure_of(it.transaction({{"INCR", "n"}, {"DEBUG", "SLEEP", 0.7}})),
                  "50492: ");
        co_await sleep(300ms);
        CHECK(co_await it.get("n") == "1");
      },
      "timeout = '500ms'");
}

TEST_CASE("redis: a transaction runs whole, and a watch lets it lose to a change") {
  with_redis([](redis& it) -> task<> {
    const auto replies = co_await it.transaction({{"SET", "n", 1}, {"INCR", "n"}});
    CHECK(replies.at(1).integer() == 2);
    CHECK_HAS(co_await failure_of(it.transaction({{"INCR", "n"}, {"GET"}})),
              "wrong number of arguments");
    CHECK_HAS(co_await failure_of(it.transaction({{"LPOP", "n"}, {"DECR", "n"}})),
              "command 1 of the transaction failed, and the others ran");
    co_await at_once(10, [&](int) -> task<> {
      for (bool done = false; !done;) {
        auto watch = co_await it.watch({"n"});
        const auto n = co_await watch.command<std::int64_t>("GET", "n");
        done = (co_await watch.commit({{"SET", "n", n + 1}})).has_value();
      }
    });
    CHECK(co_await it.get("n") == "11");
  });
}

TEST_CASE("redis: a watch that is dropped leaves nothing for the next") {
  with_redis(
      [](redis& it) -> task<> {
        co_await it.watch({"a"});
        co_await it.set("a", "changed");
        CHECK((co_await it.transaction({{"INCR", "b"}})).size() == 1);
      },
      "pool_size = 1");
}

TEST_CASE("redis: a blocking command holds up no other, and outlasts the timeout") {
  with_redis(
      [](redis& it) -> task<> {
        co_await at_once(2, [&](int i) -> task<> {
          if (i == 0) {
            const auto popped = co_await it.command<words>("BLPOP", "queue", 0);
            CHECK(popped == words{"queue", "job"});
            co_return;
          }
          co_await until_blocked(it);
          co_await sleep(600ms);
          co_await it.command("RPUSH", "queue", "job");
        });
        CHECK((co_await it.command("XREAD", "BLOCK", 600, "STREAMS", "s", "$")).is_nil());
      },
      "timeout = '500ms'\npool_size = 2");
}

TEST_CASE("redis: cancelling a blocking pop loses no element") {
  with_redis([](redis& it) -> task<> {
    std::int64_t popped = 0;
    for (int round = 0; round < 100; ++round)
      co_await at_once(2, [&](int i) -> task<> {
        if (i == 0) {
          co_await cancel_after(2ms, [&]() -> task<> {
            co_await it.command("BLPOP", "queue", 0);
            ++popped;
          });
        } else {
          co_await sleep(1900us + round * 2us);
          co_await it.command("RPUSH", "queue", round);
        }
      });
    CHECK(popped + co_await it.command<std::int64_t>("LLEN", "queue") == 100);
    CHECK(co_await cancel_after(50ms,
                                to_task_function([&] { return it.command("BLPOP", "none", 0); })));
    CHECK(co_await redis_statistic(it, "blocked_clients") == 0);
  });
}

TEST_CASE("redis: a subscription gets messages in order, and tells of a gap") {
  with_redis([](redis& it) -> task<> {
    {
      auto news = co_await it.subscribe({"a", "b"});
      auto any = co_await it.psubscribe({"*"});
      for (int i = 0; i < 100; ++i)
        co_await it.command("PUBLISH", i % 2 == 0 ? "a" : "b", i);
      for (int i = 0; i < 100; ++i) {
        const auto message = co_await news.next();
        CHECK(message.payload == std::to_string(i));
        CHECK_FALSE(message.after_gap);
        CHECK((co_await any.next()).channel == (i % 2 == 0 ? "a" : "b"));
      }
      co_await it.command("CLIENT", "KILL", "TYPE", "pubsub");
      co_await at_once(2, [&](int i) -> task<> {
        if (i == 0)
          CHECK((co_await news.next()).after_gap);
        else
          co_await eventually([&] { return it.command<bool>("PUBLISH", "b", "again"); });
      });
    }
    co_await eventually(
        [&]() -> task<bool> { co_return !co_await it.command<bool>("PUBLISH", "a", ""); });
  });
}

TEST_CASE("redis: one of many claims of a cron slot wins") {
  with_redis([](redis& it) -> task<> {
    int winners = 0;
    co_await at_once(8, [&](int) -> task<> {
      const auto verdict = co_await it.claim("unit/job", cron_slot{120s});
      winners += verdict.won ? 1 : 0;
    });
    CHECK(winners == 1);
    CHECK_FALSE((co_await it.claim("unit/job", cron_slot{60s})).won);
    // What is stored must stay readable by later versions.
    CHECK(co_await it.get("troupe:cron:unit/job") == "120");
  });
}

TEST_CASE("redis: a handle that outlives its unit gives an error") {
  handle<redis> kept;
  run_live(fmt::format("url = '{}'", server_url("redis")),
           [&](env& env) -> task<> { kept = co_await env.require<redis>("it"); });
  CHECK_HAS(thrown_by([&] { std::ignore = kept->get("key"); }), "has been released");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
