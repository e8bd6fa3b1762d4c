#include "troupe/sql/sql.hpp"

namespace troupe {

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
