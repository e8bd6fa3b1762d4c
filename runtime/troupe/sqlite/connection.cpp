#include "troupe/sqlite/connection.hpp"

#include "troupe/core/on_exit.hpp"
#include "troupe/sql/sql.hpp"

#include <sqlite3.h>

#include <thread>

namespace troupe::sqlite_driver {
namespace {

constexpr int steps_between_stop_checks = 10'000;
constexpr std::chrono::milliseconds busy_pause{5};

sql_value read_cell(sqlite3_stmt* row, int column) {
  const auto size = [&] { return static_cast<std::size_t>(sqlite3_column_bytes(row, column)); };
  switch (sqlite3_column_type(row, column)) {
  case SQLITE_INTEGER:
    return std::int64_t{sqlite3_column_int64(row, column)};
  case SQLITE_FLOAT:
    return sqlite3_column_double(row, column);
  case SQLITE_TEXT: {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(row, column));
    return std::string{text, size()};
  }
  case SQLITE_BLOB: {
    const auto* bytes = static_cast<const std::byte*>(sqlite3_column_blob(row, column));
    return blob{bytes, bytes + size()};
  }
  default:
    return {};
  }
}

struct binder {
  int operator()(std::monostate /*null*/) const { return sqlite3_bind_null(target, position); }
  int operator()(std::int64_t value) const { return sqlite3_bind_int64(target, position, value); }
  int operator()(double value) const { return sqlite3_bind_double(target, position, value); }

  int operator()(const std::string& text) const {
    return sqlite3_bind_text64(target, position, text.data(), text.size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }

  int operator()(const sql_decimal& value) const { return (*this)(value.digits); }

  int operator()(timestamp value) const {
    return sqlite3_bind_text(target, position, format_timestamp(value).c_str(), -1,
                             SQLITE_TRANSIENT);
  }

  int operator()(const blob& bytes) const {
    // A null pointer would bind NULL.
    return bytes.empty()
               ? sqlite3_bind_zeroblob(target, position, 0)
               : sqlite3_bind_blob64(target, position, bytes.data(), bytes.size(), SQLITE_STATIC);
  }

  sqlite3_stmt* target;
  int position;
};

} // namespace

connection::connection(const std::string& path) : database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &opened,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  check(status);
  sqlite3_progress_handler(
      opened, steps_between_stop_checks,
      [](void* self) -> int { return static_cast<connection*>(self)->stop_.stop_requested(); },
      this);
  sqlite3_busy_handler(
      opened,
      [](void* self, int tries) -> int {
        std::this_thread::sleep_for(busy_pause);
        return tries < lock_timeout / busy_pause &&
               !static_cast<connection*>(self)->stop_.stop_requested();
      },
      this);
  // Otherwise a misspelt "column" is silently taken for text.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  run({"PRAGMA journal_mode = WAL", {}});
  run({"PRAGMA foreign_keys = ON", {}});
}

sql_result connection::run(const sql_statement& statement, const std::stop_token& stop) {
  auto* const prepared = prepare(statement.text);
  const on_exit finish{[&] {
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    stop_ = {};
  }};
  stop_ = stop;
  bind(prepared, statement.parameters);

  sql_result result;
  const auto changes_before = sqlite3_total_changes64(database_.get());
  int status = sqlite3_step(prepared);
  const int columns = sqlite3_column_count(prepared);
  for (; status == SQLITE_ROW; status = sqlite3_step(prepared))
    for (int column = 0; column < columns; ++column)
      result.cells.push_back(read_cell(prepared, column));
  check(status == SQLITE_DONE ? SQLITE_OK : status);
  for (int column = 0; column < columns; ++column)
    result.columns.emplace_back(sqlite3_column_name(prepared, column));
  if (sqlite3_total_changes64(database_.get()) != changes_before)
    result.affected = sqlite3_changes64(database_.get());
  return result;
}

bool connection::only_reads(const std::string& text) {
  auto* prepared = prepare(text);
  return sqlite3_stmt_readonly(prepared) != 0 && sqlite3_column_count(prepared) > 0;
}

bool connection::in_transaction() const noexcept {
  return sqlite3_get_autocommit(database_.get()) == 0;
}

void connection::rollback() noexcept {
  if (in_transaction())
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_stmt* connection::prepare(const std::string& text) {
  if (const auto found = prepared_.find(text); found != prepared_.end())
    return found->second.get();
  const char* rest = text.c_str();
  const auto next = [&] {
    sqlite3_stmt* made = nullptr;
    const int status =
        sqlite3_prepare_v3(database_.get(), rest, -1, SQLITE_PREPARE_PERSISTENT, &made, &rest);
    return std::pair{status, statement_ptr{made, sqlite3_finalize}};
  };
  auto [status, first] = next();
  check(status);
  const auto [second_status, second] = next();
  if (!first || second || second_status != SQLITE_OK || rest != text.c_str() + text.size())
    throw sql_refusal::statement_count();
  if (prepared_.size() >= max_prepared_statements)
    prepared_.clear();
  return prepared_.emplace(text, std::move(first)).first->second.get();
}

void connection::bind(sqlite3_stmt* prepared, const std::vector<sql_value>& parameters) {
  const int wanted = sqlite3_bind_parameter_count(prepared);
  if (std::cmp_not_equal(wanted, parameters.size()))
    throw sql_refusal::argument_count(static_cast<std::size_t>(wanted), parameters.size());
  int position = 0;
  for (const auto& parameter : parameters)
    check(std::visit(binder{prepared, ++position}, parameter));
}

void connection::check(int status) {
  if (status == SQLITE_OK)
    return;
  const bool busy = status == SQLITE_BUSY || status == SQLITE_LOCKED;
  if (status == SQLITE_INTERRUPT || (busy && stop_.stop_requested()))
    throw cancelled{};
  const auto why =
      status == SQLITE_CONSTRAINT ? sql_error::cause::constraint : sql_error::cause::other;
  throw sql_error{busy ? sql_error::cause::busy : why, sqlite3_errmsg(database_.get())};
}

} // namespace troupe::sqlite_driver
