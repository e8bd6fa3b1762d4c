#include "support/live.hpp"
#include "support/scratch_folder.hpp"
#include "support/scripted_stage.hpp"
#include <troupe/sqlite/sqlite.hpp>

namespace troupe::test {
namespace {

/// Runs `work` to its end, in virtual time, on a fresh file with one row in the table `gauge`.
void with_sqlite(const std::function<task<>(sql&)>& work) {
  const scratch_folder folder;
  scripted_stage stage;
  stage.app.use<sqlite>();
  stage.start(fmt::format("[components.db]\nurl = 'sqlite:{}/test.db'", folder.path().string()));
  stage.run([&](env& env) -> task<> {
    const auto db = co_await env.require<sql>("db");
    co_await db->execute("CREATE TABLE gauge AS SELECT 0 AS level");
    co_await work(*db);
    stage.note("done");
  });
  stage.advance(1min);
  CHECK(stage.logged("failed").empty());
  CHECK(stage.steps == words{"done"});
}

TEST_SUITE_BEGIN("sqlite");

TEST_CASE("sqlite: text may have a NUL, and a call exactly one statement") {
  with_sqlite([](sql& db) -> task<> {
    const std::string text{"a\0b", 3};
    CHECK(co_await db.query_one<std::string>("SELECT ?", text) == text);
    CHECK_HAS(co_await failure_of(db.execute("SELECT 1; SELECT 2")), "exactly one SQL statement");
  });
}

TEST_CASE("sqlite: transactions take turns, so none loses an update") {
  with_sqlite([](sql& db) -> task<> {
    co_await at_once(20, [&db](int) -> task<> {
      auto turn = co_await db.begin();
      const auto level = co_await turn.query_one<int>("SELECT level FROM gauge");
      co_await sleep(1ms);
      co_await turn.execute("UPDATE gauge SET level = ?", level.value() + 1);
      co_await turn.commit();
    });
    CHECK(co_await db.query_one<int>("SELECT level FROM gauge") == 20);
  });
}

TEST_CASE("sqlite: a change outside an open transaction says so, instead of waiting for ever") {
  with_sqlite([](sql& db) -> task<> {
    const auto open = co_await db.begin();
    CHECK_HAS(co_await failure_of(db.execute("DELETE FROM gauge")),
              "run statements on the transaction");
  });
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
