// What holds for PostgreSQL and MySQL, where a connection can be slow or lost.

#include "support/live.hpp"

namespace troupe::test {
namespace {

void on_both_servers(const std::function<task<>(sql&)>& work, const std::string& keys = "",
                     int instances = 1) {
  for (const auto* name : {"postgres", "mysql"}) {
    INFO(std::string{name});
    with_component<sql>(server_url(name), work, keys, instances);
  }
}

bool is_postgres(const sql& db) {
  return db.dialect() == sql_dialect::postgres;
}

std::string napping(const sql& db, double seconds) {
  return fmt::format(
      fmt::runtime(is_postgres(db) ? "SELECT 111 FROM pg_sleep({})" : "SELECT 111 + SLEEP({})"),
      seconds);
}

task<std::int64_t> session_of(const sql& db, sql_runner& on) {
  co_return (co_await on.query_one<std::int64_t>(is_postgres(db) ? "SELECT pg_backend_pid()"
                                                                 : "SELECT connection_id()"))
      .value();
}

task<> end_session(sql& db, auto& through, std::int64_t id) {
  co_await through.execute(fmt::format(
      fmt::runtime(is_postgres(db) ? "SELECT pg_terminate_backend({}, 5000)" : "KILL {}"), id));
}

task<> make_marks(sql& db) {
  co_await db.execute("DROP TABLE IF EXISTS marks");
  co_await db.execute("CREATE TABLE marks (id INT PRIMARY KEY, level INT)");
}

SERVER_SUITE_BEGIN;

TEST_CASE("sql server: a cancelled call leaves its reply to nobody") {
  on_both_servers(
      [](sql& db) -> task<> {
        for (const double seconds : {0.4, 30.0}) {
          CHECK(co_await cancel_after(
              30ms, to_task_function([&] { return db.execute(napping(db, seconds)); })));
          CHECK(co_await db.query_one<int>("SELECT 222") == 222);
        }
      },
      "pool_size = 1");
}

TEST_CASE("sql server: a call past its timeout has an unknown outcome, and one that waited in vain "
          "has none") {
  on_both_servers(
      [](sql& db) -> task<> {
        words failures(3);
        co_await at_once(3, [&](int i) -> task<> {
          failures[static_cast<std::size_t>(i)] = co_await failure_of(db.execute(napping(db, 2)));
        });
        CHECK_HAS(failures[0],
                  "50492: the component \"it\" did not answer in time; the call may or may not");
        CHECK_HAS(failures[1], "50400: ");
        CHECK_HAS(failures[2], "50390: overloaded");
      },
      "pool_size = 1\ntimeout = '500ms'\nmax_calls = 2");
}

TEST_CASE("sql server: calls that wait for a transaction's connection do not crowd it out") {
  on_both_servers(
      [](sql& db) -> task<> {
        auto open = co_await db.begin();
        co_await at_once(3, [&](int i) -> task<> {
          if (i < 2) {
            CHECK(co_await db.query_one<int>("SELECT 1") == 1);
          } else {
            CHECK(co_await open.query_one<int>("SELECT 2") == 2);
            co_await open.commit();
          }
        });
      },
      "pool_size = 1\nmax_calls = 2");
}

TEST_CASE("sql server: a lost connection is told from a refusal, and ends its transaction") {
  on_both_servers([](sql& db) -> task<> {
    co_await make_marks(db);
    auto doomed = co_await db.begin();
    co_await doomed.execute("INSERT INTO marks VALUES (1, 1)");
    const auto id = co_await session_of(db, doomed);
    co_await at_once(2, [&](int i) -> task<> {
      if (i == 0)
        CHECK_HAS(co_await failure_of(doomed.execute(napping(db, 30))), "50391: ");
      else
        co_await end_session(db, db, id);
    });
    CHECK(co_await failure_of(doomed.commit()) != "nothing");
    CHECK(co_await db.query_one<int>("SELECT count(*) FROM marks") == 0);
  });
}

TEST_CASE("sql server: a statement whose connection is lost has an unknown outcome") {
  on_both_servers([](sql& db) -> task<> {
    CHECK_HAS(co_await failure_of(db.execute(is_postgres(db)
                                                 ? "SELECT pg_terminate_backend(pg_backend_pid())"
                                                 : "KILL connection_id()")),
              "50392: ");
    CHECK(co_await db.query_one<int>("SELECT 1") == 1);
  });
}

TEST_CASE("sql server: an idle connection that the server has closed costs no call") {
  on_both_servers([](sql& db) -> task<> {
    auto first = co_await db.begin();
    auto second = co_await db.begin();
    const auto id = co_await session_of(db, first);
    co_await first.commit();
    co_await end_session(db, second, id);
    co_await second.execute(napping(db, 0.1));
    CHECK(co_await session_of(db, db) != id);
  });
}

TEST_CASE("sql server: the loser of a deadlock is told to try again, and runs nothing more") {
  on_both_servers([](sql& db) -> task<> {
    co_await make_marks(db);
    co_await db.execute("INSERT INTO marks VALUES (0, 0), (1, 0)");
    int locked = 0;
    int losers = 0;
    co_await at_once(2, [&](int i) -> task<> {
      auto turn = co_await db.begin();
      co_await turn.execute("UPDATE marks SET level = level + 1 WHERE id = ?", i);
      ++locked;
      co_await eventually([&]() -> task<bool> { co_return locked == 2; });
      const auto failure = co_await failure_of(
          turn.execute("UPDATE marks SET level = level + 1 WHERE id = ?", 1 - i));
      if (failure == "nothing")
        co_return co_await turn.commit();
      ++losers;
      CHECK_HAS(failure, "busy: ");
      CHECK_HAS(co_await failure_of(turn.execute("DELETE FROM marks")), "was ended");
    });
    CHECK(losers == 1);
    CHECK(co_await db.query<int>("SELECT level FROM marks") == std::vector{1, 1});
  });
}

TEST_CASE("sql server: pool_size caps the process, and busy loops take turns") {
  for (const auto* name : {"postgres", "mysql"}) {
    std::atomic<std::int64_t> only = 0;
    std::atomic<int> served = 0;
    with_component<sql>(
        server_url(name),
        [&](sql& db) -> task<> {
          // Neither lets up before the other has been served.
          co_await at_once(8, [&](int) -> task<> {
            for (bool first = true; served < 16; first = false) {
              const auto id = co_await session_of(db, db);
              const auto before = only.exchange(id);
              if (before != 0 && before != id)
                throw std::runtime_error{"a second connection was opened"};
              served += first ? 1 : 0;
            }
          });
        },
        "pool_size = 1", 2);
  }
}

TEST_CASE("postgres: a COMMIT that has been sent is awaited") {
  with_component<sql>(server_url("postgres"), [](sql& db) -> task<> {
    co_await make_marks(db);
    co_await db.execute("CREATE OR REPLACE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS "
                        "$body$ BEGIN PERFORM pg_sleep(0.3), '?'; RETURN NULL; END $body$");
    co_await db.execute("CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON marks DEFERRABLE "
                        "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION dawdle()");
    auto slow = co_await db.begin();
    co_await slow.execute("INSERT INTO marks VALUES (1, 1)");
    CHECK_FALSE(co_await cancel_after(50ms, [&] { return slow.commit(); }));
    CHECK(co_await db.query_one<int>("SELECT count(*) FROM marks") == 1);
  });
}

TEST_CASE("postgres: a full cache of statements does not get in the way of a savepoint") {
  with_component<sql>(server_url("postgres"), [](sql& db) -> task<> {
    auto open = co_await db.begin();
    for (std::size_t i = 0; i < 2 * max_prepared_statements; ++i) {
      co_await open.execute(fmt::format("SAVEPOINT s{}", i));
      CHECK_HAS(co_await failure_of(open.execute(fmt::format("SELECT {} / 0", i))), "zero");
      co_await open.execute(fmt::format("/* back */ ROLLBACK TO s{}", i));
    }
    co_await open.commit();
  });
}

TEST_CASE("postgres: in a pipeline, one call's failure is its own") {
  with_component<sql>(
      server_url("postgres"),
      [](sql& db) -> task<> {
        co_await at_once(50, [&](int caller) -> task<> {
          for (int i = 0; i < 20; ++i) {
            const int divisor = (caller + i) % 7;
            auto call = db.query_one<int>("SELECT 420 / ?", divisor);
            if (divisor == 0)
              CHECK_HAS(co_await failure_of(std::move(call)), "division by zero");
            else
              CHECK(co_await std::move(call) == 420 / divisor);
          }
        });
      },
      "pool_size = 1");
}

TEST_CASE("postgres: the server stops work on a call that was given up") {
  with_component<sql>(server_url("postgres"), [](sql& db) -> task<> {
    CHECK(co_await cancel_after(100ms,
                                to_task_function([&] { return db.execute(napping(db, 77)); })));
    co_await eventually([&]() -> task<bool> {
      co_return co_await db.query_one<int>("SELECT count(*) FROM pg_stat_activity WHERE query = ?",
                                           napping(db, 77)) == 0;
    });
  });
}

TEST_CASE("postgres: its own spellings and types keep their meaning") {
  with_component<sql>(
      server_url("postgres"),
      [](sql& db) -> task<> {
        CHECK(co_await db.query_one<bool>(R"(SELECT '{"a":1}'::jsonb ?? ?)", "a") == true);
        CHECK(co_await db.query_one<std::string>(
                  R"(SELECT E'\'?' /* /* ? */ ? */ || $$?$$ || ? AS "?")", "x") == "'??x");
        CHECK((co_await db.query_one<blob>("SELECT ?::bytea", "\\x41")).value().size() == 4);
        CHECK(co_await db.query_one<std::string>("SELECT ?::numeric", "0.10000000000000000001") ==
              "0.10000000000000000001");
        CHECK_HAS(co_await failure_of(db.execute("SELECT ?", std::string{"a\0b", 3})), "has a NUL");
        CHECK(co_await failure_of(db.execute("COPY (SELECT 1) TO STDOUT")) != "nothing");
        // As a change by another process would, this leaves the cache of statements stale.
        co_await make_marks(db);
        co_await db.execute("SELECT * FROM marks");
        co_await db.execute("DO $$ BEGIN ALTER TABLE marks ADD COLUMN more INT; END $$");
        const sql_statement all{"SELECT * FROM marks", {}};
        CHECK((co_await db.run(all)).columns.size() == 3);
        co_await db.execute("INSERT INTO marks VALUES (1)");
        for (const auto* type : {"real", "float8"}) {
          co_await db.execute(
              fmt::format("DO $$ BEGIN ALTER TABLE marks ALTER level TYPE {}; END $$", type));
          co_await db.execute("UPDATE marks SET level = ?", 0.1);
        }
        CHECK(co_await db.query_one<double>("SELECT level FROM marks") == 0.1);
      },
      "pool_size = 1");
}

TEST_CASE("mysql: its own types and procedures keep their meaning") {
  with_component<sql>(
      server_url("mysql"),
      [](sql& db) -> task<> {
        CHECK(co_await db.query_one<std::string>("SELECT CAST(-1 AS UNSIGNED)") ==
              "18446744073709551615");
        CHECK_HAS(co_await failure_of(db.query<std::int64_t>("SELECT CAST(-1 AS UNSIGNED)")),
                  "an integer from");
        co_await db.execute("CREATE OR REPLACE PROCEDURE twice() BEGIN SELECT 1; SELECT 2, 3; END");
        for (int i = 0; i < 2; ++i)
          CHECK(co_await db.query<int>("CALL twice()") == std::vector{1});
        CHECK(co_await db.query_one<int>("SELECT 4") == 4);
        // Even a change of a table that fails commits the transaction.
        co_await make_marks(db);
        auto ended = co_await db.begin();
        CHECK_HAS(co_await failure_of(ended.execute("CREATE TABLE marks (id INT)")), "exists");
        CHECK_HAS(co_await failure_of(ended.execute("DELETE FROM marks")), "was ended");
      },
      "pool_size = 1");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
