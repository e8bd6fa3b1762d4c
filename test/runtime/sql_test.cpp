#include "support/scratch_folder.hpp"
#include "support/stage.hpp"
#include <troupe/sqlite/sqlite.hpp>

namespace troupe::test {
namespace {

struct person {
  std::int64_t id = 0;
  std::string name;
  std::optional<double> height;
  blob photo;
};
BOOST_DESCRIBE_STRUCT(person, (), (id, name, height, photo))

/// Runs `work` to its end on a fresh database file that has the table `people`.
void with_database(const std::function<task<>(env&, sql&)>& work) {
  const scratch_folder folder;
  stage stage;
  stage.app.use<sqlite>();
  stage.start(fmt::format("[components.db]\nurl = 'sqlite:{}/test.db'", folder.path().string()));
  stage.run([&](env& env) -> task<> {
    const auto db = co_await env.require<sql>("db");
    co_await db->execute(
        "CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT UNIQUE, height REAL, photo BLOB)");
    co_await work(env, *db);
    stage.note("done");
  });
  stage.advance(1min);
  CHECK(stage.logged("failed").empty());
  CHECK(stage.steps == words{"done"});
}

template <class T>
task<std::string> failure_of(task<T> work) {
  try {
    co_await std::move(work);
    co_return "nothing";
  } catch (const sql_error& failure) {
    co_return fmt::format("{}{}",
                          failure.why() == sql_error::cause::constraint ? "constraint: " : "",
                          failure.what());
  } catch (const std::exception& failure) {
    co_return failure.what();
  }
}

task<std::int64_t> head_count(sql_runner& db) {
  co_return (co_await db.query_one<std::int64_t>("SELECT count(*) FROM people")).value();
}

TEST_SUITE_BEGIN("sql");

TEST_CASE("arguments are bound, and rows fill described structs by column name") {
  with_database([](env&, sql& db) -> task<> {
    const std::string name{"O'Neil\0; DROP TABLE people", 26};
    const blob photo{std::byte{0}, std::byte{255}};
    CHECK(co_await db.execute("INSERT INTO people VALUES (?, ?, ?, ?), (1, '', 1.5, x'')",
                              INT64_MAX, name, nullptr, photo) == 2);
    const auto people =
        co_await db.query<person>("SELECT photo, height, name, id FROM people ORDER BY id DESC");
    REQUIRE(people.size() == 2);
    CHECK(people[0].id == INT64_MAX);
    CHECK(people[0].name == name);
    CHECK_FALSE(people[0].height);
    CHECK(people[0].photo == photo);
    CHECK(people[1].height == 1.5);
    CHECK_FALSE(co_await db.query_one<person>("SELECT * FROM people WHERE id = ?", 2));
  });
}

TEST_CASE("what does not fit is an error that names the cause") {
  with_database([](env&, sql& db) -> task<> {
    co_await db.execute("INSERT INTO people (id, name) VALUES (1, 'ada')");
    CHECK_HAS(co_await failure_of(db.execute("INSERT INTO people (name) VALUES (?)", "ada")),
              "constraint: UNIQUE");
    CHECK_HAS(co_await failure_of(db.execute("SELEC 1")), "syntax error");
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM people WHERE id = ?")),
              "takes 1 argument(s), but got 0");
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM people; SELECT 1")),
              "exactly one SQL statement");
    CHECK_HAS(co_await failure_of(db.execute("BEGIN")), "begin()");
    CHECK_HAS(co_await failure_of(db.query<person>("SELECT * FROM people")), "photo");
    CHECK_HAS(co_await failure_of(db.query<std::uint8_t>("SELECT 256 AS big")), "big");
    CHECK(co_await head_count(db) == 1);
  });
}

TEST_CASE("a transaction rolls back unless it is committed, and others do not see it until then") {
  with_database([](env&, sql& db) -> task<> {
    {
      auto dropped = co_await db.begin();
      co_await dropped.execute("INSERT INTO people (name) VALUES ('dropped')");
      CHECK(co_await head_count(dropped) == 1);
      CHECK(co_await head_count(db) == 0);
    }
    auto kept = co_await db.begin();
    co_await kept.execute("INSERT INTO people (name) VALUES ('kept')");
    co_await kept.commit();
    CHECK(co_await db.query<std::string>("SELECT name FROM people") == words{"kept"});
    CHECK_HAS(co_await failure_of(kept.execute("DELETE FROM people")), "has been committed");
  });
}

TEST_CASE("transactions take turns, so none loses an update") {
  with_database([](env& env, sql& db) -> task<> {
    co_await db.execute("INSERT INTO people (id, height) VALUES (1, 0)");
    for (int i = 0; i < 20; ++i)
      env.job([&db]() -> task<> {
        auto turn = co_await db.begin();
        const auto height = co_await turn.query_one<double>("SELECT height FROM people");
        co_await sleep(1ms);
        co_await turn.execute("UPDATE people SET height = ?", height.value() + 1);
        co_await turn.commit();
      });
    co_await sleep(1s);
    CHECK(co_await db.query_one<double>("SELECT height FROM people") == 20);
  });
}

TEST_CASE("a change outside an open transaction says so, instead of waiting for ever") {
  with_database([](env&, sql& db) -> task<> {
    const auto open = co_await db.begin();
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM people")),
              "run statements on the transaction");
  });
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
