// One suite for every database.

#include "support/live.hpp"
#include "support/scratch_folder.hpp"

namespace troupe::test {
namespace {

using namespace std::chrono;

struct person {
  std::int64_t id = 0;
  std::string name;
  std::optional<double> height;
  blob photo;
};
BOOST_DESCRIBE_STRUCT(person, (), (id, name, height, photo))

task<> make_people(sql& db) {
  const bool is_postgres = db.dialect() == sql_dialect::postgres;
  co_await db.execute("DROP TABLE IF EXISTS people");
  co_await db.execute(fmt::format("CREATE TABLE people (id BIGINT PRIMARY KEY, name VARCHAR(100) "
                                  "UNIQUE, height DOUBLE PRECISION "
                                  "CHECK (height < 1000), photo {}, born {}, alive BOOLEAN)",
                                  is_postgres ? "BYTEA" : "LONGBLOB",
                                  is_postgres ? "TIMESTAMPTZ" : "DATETIME(6)"));
}

/// Runs `work` on each database, with a fresh table `people`.
void on_every_database(const std::function<task<>(sql&)>& work, const std::string& keys = "") {
  const scratch_folder folder;
  for (const auto& url : {"sqlite:" + (folder.path() / "test.db").string(), server_url("postgres"),
                          server_url("mysql")}) {
    INFO(url);
    with_component<sql>(
        url,
        [&](sql& db) -> task<> {
          INFO(url);
          co_await make_people(db);
          co_await work(db);
        },
        keys);
  }
}

task<std::int64_t> head_count(sql_runner& db) {
  co_return (co_await db.query_one<std::int64_t>("SELECT count(*) FROM people")).value();
}

SERVER_SUITE_BEGIN;

TEST_CASE("sql: arguments are bound, and rows fill described structs by column name") {
  on_every_database([](sql& db) -> task<> {
    const std::string name = "O'Neil\\'; DROP TABLE people -- ? $1 \xf0\x9f\x8e\xad";
    const blob photo{std::byte{0}, std::byte{255}, std::byte{'\\'}};
    CHECK(co_await db.execute(
              "INSERT INTO people (id, name, height, photo) VALUES (?, ?, ?, ?), (?, ?, ?, ?)",
              INT64_MAX, name, nullptr, photo, INT64_MIN, "", 0.1 + 0.2, blob{}) == 2);
    const auto people =
        co_await db.query<person>("SELECT photo, height, name, id FROM people ORDER BY id DESC");
    REQUIRE(people.size() == 2);
    CHECK(people[0].id == INT64_MAX);
    CHECK(people[0].name == name);
    CHECK_FALSE(people[0].height);
    CHECK(people[0].photo == photo);
    CHECK(people[1].id == INT64_MIN);
    CHECK(people[1].name.empty());
    CHECK(people[1].height == 0.1 + 0.2);
    CHECK(people[1].photo.empty());
    CHECK_FALSE(co_await db.query_one<person>("SELECT * FROM people WHERE id = ?", 2));
    CHECK(co_await db.execute("UPDATE people SET name = name") == 2);
    CHECK(co_await db.execute("SELECT * FROM people") == 0);
    CHECK(co_await db.query_one<std::int64_t>("SELECT sum(id) FROM people") == -1);
  });
}

TEST_CASE("sql: a question mark in quotes or a comment is no placeholder") {
  on_every_database([](sql& db) -> task<> {
    co_await db.execute("INSERT INTO people (id, name) /* who? */ VALUES (?, 'it''s ?') -- why?",
                        7);
    CHECK(co_await db.query<std::string>("SELECT name FROM people WHERE id=? LIMIT ?", 7, 1) ==
          words{"it's ?"});
  });
}

TEST_CASE("sql: timestamps keep their microseconds, in UTC, and booleans their truth") {
  on_every_database([](sql& db) -> task<> {
    const timestamp moments[] = {sys_days{1969y / 12 / 31} + 23h + 999'999us,
                                 sys_days{2027y / 3 / 28}, sys_days{9999y / 12 / 31} + 1us};
    for (int id = 0; const auto moment : moments) {
      ++id;
      co_await db.execute("INSERT INTO people (id, born, alive) VALUES (?, ?, ?)", id, moment,
                          id == 1);
      CHECK((co_await db.query_one<timestamp>("SELECT born FROM people WHERE born = ?", moment) ==
             moment));
      CHECK(co_await db.query_one<bool>("SELECT alive FROM people WHERE id = ?", id) == (id == 1));
    }
    CHECK_HAS(co_await failure_of(db.query<wall_time>("SELECT born FROM people")),
              "troupe::timestamp");
    const auto now = (co_await db.query_one<wall_time>("SELECT CURRENT_TIMESTAMP")).value();
    CHECK(abs(now - system_clock::now()) < 10min);
  });
}

TEST_CASE("sql: large values and results arrive whole") {
  on_every_database([](sql& db) -> task<> {
    blob photo(5'000'000);
    for (std::size_t i = 0; i < photo.size(); ++i)
      photo[i] = static_cast<std::byte>(i % 251);
    co_await at_once(3, [&](int id) -> task<> {
      co_await db.execute("INSERT INTO people (id, photo) VALUES (?, ?)", id, photo);
    });
    CHECK(
        (co_await db.query<blob>("SELECT photo FROM people") == std::vector{photo, photo, photo}));
  });
}

TEST_CASE("sql: what does not fit is an error that names the cause") {
  on_every_database([](sql& db) -> task<> {
    co_await db.execute("INSERT INTO people (id, name) VALUES (1, 'ada')");
    CHECK_HAS(co_await failure_of(db.execute("INSERT INTO people (id, name) VALUES (2, ?)", "ada")),
              "constraint: ");
    CHECK_HAS(co_await failure_of(db.execute("UPDATE people SET height = ?", 2000)),
              "constraint: ");
    CHECK_HAS(co_await failure_of(db.execute("SELEC 1")), "syntax");
    CHECK_HAS(co_await failure_of(db.execute("SELECT id FROM people a, people b")), "other: ");
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM people WHERE id = ?")),
              "takes 1 argument(s), but got 0");
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM people; SELECT 1")), "other: ");
    CHECK_HAS(co_await failure_of(db.execute("")), "other: ");
    CHECK_HAS(co_await failure_of(db.execute("BEGIN")), "begin()");
    CHECK_HAS(co_await failure_of(db.query<person>("SELECT * FROM people")), "photo");
    CHECK_HAS(co_await failure_of(db.query<std::uint8_t>("SELECT 256 AS big")), "big");
    CHECK(co_await head_count(db) == 1);
  });
}

TEST_CASE(
    "sql: a transaction rolls back unless it is committed, and others do not see it until then") {
  on_every_database([](sql& db) -> task<> {
    {
      auto dropped = co_await db.begin();
      co_await dropped.execute("INSERT INTO people (id, name) VALUES (1, 'dropped')");
      CHECK(co_await head_count(dropped) == 1);
      CHECK(co_await head_count(db) == 0);
    }
    auto kept = co_await db.begin();
    co_await kept.execute("INSERT INTO people (id, name) VALUES (1, 'kept')");
    co_await kept.commit();
    CHECK(co_await db.query<std::string>("SELECT name FROM people") == words{"kept"});
    CHECK_HAS(co_await failure_of(kept.execute("DELETE FROM people")), "has been committed");
  });
}

TEST_CASE("sql: a commit succeeds only if the transaction has taken effect") {
  on_every_database([](sql& db) -> task<> {
    auto wounded = co_await db.begin();
    co_await wounded.execute("INSERT INTO people (id) VALUES (1)");
    CHECK_HAS(co_await failure_of(wounded.execute("INSERT INTO people (id) VALUES (1)")),
              "constraint");
    const bool committed = co_await failure_of(wounded.commit()) == "nothing";
    CHECK(committed == (db.dialect() != sql_dialect::postgres));
    CHECK(co_await head_count(db) == (committed ? 1 : 0));

    auto ended = co_await db.begin();
    co_await ended.execute("ROLLBACK");
    CHECK_HAS(co_await failure_of(ended.execute("DELETE FROM people")), "was ended");
  });
}

TEST_CASE("sql: many callers share a small pool, and each gets its own answer") {
  on_every_database(
      [](sql& db) -> task<> {
        co_await at_once(100, [&](int id) -> task<> {
          auto turn = co_await db.begin();
          co_await turn.execute("INSERT INTO people (id, name) VALUES (?, ?)", id,
                                std::to_string(id));
          co_await turn.commit();
          for (int i = 0; i < 10; ++i)
            CHECK(co_await db.query_one<std::string>("SELECT name FROM people WHERE id = ?", id) ==
                  std::to_string(id));
        });
      },
      "pool_size = 2");
}

TEST_CASE("sql: cached statements follow a change of their table, and their number is bounded") {
  on_every_database(
      [](sql& db) -> task<> {
        co_await db.execute("INSERT INTO people (id) VALUES (1)");
        const sql_statement all{"SELECT * FROM people", {}};
        const auto before = (co_await db.run(all)).columns.size();
        co_await db.execute("ALTER TABLE people ADD COLUMN town VARCHAR(10)");
        CHECK((co_await db.run(all)).columns.size() == before + 1);
        for (int i = 0; i < 600; ++i)
          CHECK(co_await db.query_one<int>(fmt::format("SELECT {}", i % 300)) == i % 300);
        if (db.dialect() == sql_dialect::postgres)
          CHECK(co_await db.query_one<int>("SELECT count(*) FROM pg_prepared_statements") <= 256);
      },
      "pool_size = 1");
}

TEST_CASE("sql: one of many claims of a cron slot wins") {
  on_every_database([](sql& db) -> task<> {
    co_await db.execute("DROP TABLE IF EXISTS troupe_cron");
    for (const auto slot : {60s, 120s}) {
      int winners = 0;
      co_await at_once(8, [&](int) -> task<> {
        const auto verdict = co_await db.claim("unit/job", cron_slot{slot});
        winners += verdict.won ? 1 : 0;
      });
      CHECK(winners == 1);
    }
    CHECK_FALSE((co_await db.claim("unit/job", cron_slot{60s})).won);
    CHECK((co_await db.claim("unit/Job", cron_slot{60s})).won);
    // What is stored must stay readable by later versions.
    CHECK(co_await db.query_one<int>("SELECT slot FROM troupe_cron WHERE job = ?", "unit/job") ==
          120);
  });
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
