#pragma once

#include "troupe/backend/call.hpp"
#include "troupe/sql/sql.hpp"

namespace troupe {

/// One statement on its way to an SQL server.
struct statement_call : backend::call {
  enum class form : std::uint8_t {
    prepared,
    /// BEGIN, COMMIT or ROLLBACK.
    control,
  };

  explicit statement_call(sql_statement given, form sent_as = form::prepared)
      : statement(std::move(given)), sent_as(sent_as) {
    operation = operation_of(statement.text);
  }

  sql_statement statement;
  form sent_as;

  // -- set by the driver ------------------------------------------------------------------------

  sql_result result;
  /// Whether the connection has an open transaction afterwards; certain only if it is reserved or
  /// this statement has begun one.
  bool in_transaction = false;
  /// The server refused to run it because its prepared form is out of date, which is put right now.
  bool was_stale = false;
};

} // namespace troupe
