// Brings a database's tables up to date: `migrate --config migrate.toml run migrate`.

#include <troupe/mysql/mysql.hpp>
#include <troupe/postgres/postgres.hpp>
#include <troupe/sqlite/sqlite.hpp>
#include <troupe/troupe.hpp>

namespace {

/// Only ever add to the end.
constexpr std::string_view steps[] = {
    "CREATE TABLE accounts (id BIGINT PRIMARY KEY, name VARCHAR(200) NOT NULL)",
    "ALTER TABLE accounts ADD COLUMN email VARCHAR(200)",
    "CREATE UNIQUE INDEX accounts_by_email ON accounts (email)",
};

struct migrate : troupe::worker<> {
  troupe::task<> command(std::span<const std::string> /*args*/) override {
    const auto db = co_await env().require<troupe::sql>("db");
    co_await db->execute("CREATE TABLE IF NOT EXISTS migrations (step BIGINT PRIMARY KEY)");
    auto done = (co_await db->query_one<std::size_t>("SELECT count(*) FROM migrations")).value();
    for (; done < std::size(steps); ++done) {
      if (db->dialect() == troupe::sql_dialect::mysql) {
        // MySQL commits every change to a table at once, so a transaction would not help.
        co_await apply(*db, done);
      } else {
        auto transaction = co_await db->begin();
        co_await apply(transaction, done);
        co_await transaction.commit();
      }
      fmt::print("applied step {}\n", done + 1);
    }
  }

  static troupe::task<> apply(troupe::sql_runner& db, std::size_t step) {
    co_await db.execute(steps[step]);
    co_await db.execute("INSERT INTO migrations VALUES (?)", step + 1);
  }
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  app.use<troupe::sqlite>().use<troupe::postgres>().use<troupe::mysql>();
  return app.add<migrate>("migrate").main(argc, argv);
}
