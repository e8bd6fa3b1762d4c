#pragma once

#include "troupe/core/time.hpp"
#include "troupe/sql/value.hpp"

#include <memory>
#include <stop_token>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace troupe::sqlite_driver {

/// How long a statement waits for a connection, and for another process's lock.
inline constexpr duration lock_timeout = std::chrono::seconds{5};

/// One SQLite connection and its prepared statements. Every call blocks. One thread at a time.
class connection {
public:
  /// Throws `sql_error`.
  explicit connection(const std::string& path);

  /// Throws `sql_error`, or `cancelled` if `stop` interrupted it.
  sql_result run(const sql_statement& statement, const std::stop_token& stop = {});

  /// Whether `text` is a query that changes nothing.
  bool only_reads(const std::string& text);

  bool in_transaction() const noexcept;
  void rollback() noexcept;

private:
  using statement_ptr = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  sqlite3_stmt* prepare(const std::string& text);
  void bind(sqlite3_stmt* prepared, const std::vector<sql_value>& parameters);
  void check(int status);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::unordered_map<std::string, statement_ptr> prepared_;
  std::stop_token stop_;
};

} // namespace troupe::sqlite_driver
