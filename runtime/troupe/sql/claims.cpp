#include "troupe/sql/sql.hpp"

namespace troupe {
namespace {

task<std::optional<std::int64_t>> last_slot(sql& db, const std::string& job) {
  constexpr auto query = "SELECT slot FROM troupe_cron WHERE job = ?";
  try {
    co_return co_await db.query_one<std::int64_t>(query, job);
  } catch (const sql_error&) { // NOLINT(bugprone-empty-catch): there may be no table yet
  }
  std::exception_ptr not_made;
  try {
    // MySQL would compare text without regard to case.
    co_await db.execute(std::string{"CREATE TABLE IF NOT EXISTS troupe_cron (job "} +
                        (db.dialect() == sql_dialect::mysql ? "VARBINARY" : "VARCHAR") +
                        "(300) PRIMARY KEY, slot BIGINT NOT NULL)");
  } catch (const sql_error&) {
    not_made = std::current_exception(); // Another process may have made it at the same moment.
  }
  try {
    co_return co_await db.query_one<std::int64_t>(query, job);
  } catch (const sql_error&) {
    std::rethrow_exception(not_made ? not_made : std::current_exception());
  }
}

} // namespace

task<slot_claims::verdict> sql::claim(std::string job, cron_slot slot) {
  const std::int64_t number = slot.time_since_epoch().count();
  std::optional<std::int64_t> last;
  try {
    last = co_await last_slot(*this, job);
  } catch (const error& failure) {
    throw unreachable(failure.message()); // Whatever has happened, nothing is claimed yet.
  }
  if (!last) {
    try {
      co_await execute("INSERT INTO troupe_cron VALUES (?, ?)", job, number);
      co_return verdict{.won = true};
    } catch (const sql_error& failure) {
      if (failure.why() != sql_error::cause::constraint)
        throw;
    }
  }
  const auto changed = co_await execute(
      "UPDATE troupe_cron SET slot = ? WHERE job = ? AND slot < ?", number, job, number);
  co_return verdict{changed == 1,
                    last ? std::optional{cron_slot{std::chrono::seconds{*last}}} : std::nullopt};
}

} // namespace troupe
