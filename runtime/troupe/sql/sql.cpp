#include "troupe/sql/sql.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {

sql_error sql_refusal::argument_count(std::size_t wanted, std::size_t given) {
  return {sql_error::cause::other,
          fmt::format("the statement takes {} argument(s), but got {}", wanted, given)};
}

sql_error sql_refusal::statement_count() {
  return {sql_error::cause::other, "a call takes exactly one SQL statement"};
}

sql_error sql_refusal::bare_begin() {
  return {sql_error::cause::other, "start a transaction with begin(), not with a statement"};
}

sql_error sql_refusal::overlapping_statements() {
  return {sql_error::cause::other, "a transaction runs one statement at a time"};
}

sql_error sql_refusal::transaction_ended() {
  return {sql_error::cause::other, "the transaction was ended by an earlier statement or error"};
}

std::string_view operation_of(std::string_view statement) {
  for (statement = trim(statement); statement.starts_with("--") || statement.starts_with("/*");) {
    const std::string_view closer = statement.front() == '-' ? "\n" : "*/";
    const auto end = statement.find(closer, 2);
    statement = end == std::string_view::npos ? "" : trim(statement.substr(end + closer.size()));
  }
  for (const std::string_view word :
       {"SELECT", "INSERT", "UPDATE", "DELETE", "REPLACE", "WITH", "BEGIN", "COMMIT", "ROLLBACK",
        "SET", "CREATE", "ALTER", "DROP", "CALL"})
    if (iequals(statement.substr(0, word.size()), word))
      return word;
  return "SQL";
}

task<std::int64_t> sql_runner::affected(task<sql_result> pending) {
  co_return (co_await std::move(pending)).affected;
}

task<sql_result> transaction::run(sql_statement statement) {
  const auto session = open_session();
  co_return co_await session->run(std::move(statement));
}

task<> transaction::commit() {
  const auto session = open_session();
  session_.reset();
  co_await session->commit();
}

std::shared_ptr<sql_session> transaction::open_session() const {
  if (!session_)
    throw sql_error{sql_error::cause::other, "the transaction has been committed or rolled back"};
  return session_;
}

task<transaction> sql::begin() {
  co_return transaction{co_await open_transaction()};
}

} // namespace troupe
