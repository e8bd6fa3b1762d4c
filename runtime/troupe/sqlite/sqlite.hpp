#pragma once

#include "troupe/sql/sql.hpp"

namespace troupe {

namespace backend {
class meter;
}

namespace sqlite_driver {
class pool;
class readers;
} // namespace sqlite_driver

/// The driver for `sqlite:PATH` and `sqlite::memory:`. Register it with `app.use<troupe::sqlite>()`
/// and use it as a `troupe::sql`.
///
/// SQLite blocks, so statements run on the offload pool. It allows one writer, so one connection
/// takes every change and transaction in turn, while the others answer queries beside it.
class sqlite final : public sql {
public:
  static constexpr std::string_view scheme = "sqlite";
  static constexpr std::size_t default_pool_size = 4;

  static void check(const component_config& config);
  explicit sqlite(const component_config& config);

  task<> connect() override;
  task<> disconnect() override;
  task<sql_result> run(sql_statement statement) override;
  sql_dialect dialect() const noexcept override { return sql_dialect::sqlite; }

private:
  task<sql_result> run_alone(sql_statement statement);
  task<std::shared_ptr<sql_session>> open_transaction() override;

  std::string path_;
  std::size_t pool_size_;
  std::shared_ptr<backend::meter> meter_;
  std::shared_ptr<sqlite_driver::pool> writer_;
  /// Null if the writer is the only connection.
  std::shared_ptr<sqlite_driver::readers> readers_;
};

} // namespace troupe
