#pragma once

#include "troupe/sql/sql.hpp"

#include <functional>

namespace troupe {

namespace backend {
class connection;
class pool;
} // namespace backend

/// A database on a server, reached through a pool of connections that take `statement_call`s.
class sql_server : public sql {
public:
  static constexpr std::size_t default_pool_size = 10;

  ~sql_server() override;

  task<> connect() override;
  task<> disconnect() override;
  task<> ping() override;
  task<sql_result> run(sql_statement statement) override;

protected:
  struct protocol {
    /// A literal: OpenTelemetry's name for it.
    std::string_view system;
    /// As in `backend::pool_options`.
    std::size_t depth = 1;
    std::size_t max_depth = 1;
    std::function<std::shared_ptr<backend::connection>()> make;
  };

  sql_server(const component_config& config, protocol spoken);

private:
  task<std::shared_ptr<sql_session>> open_transaction() override;

  std::unique_ptr<backend::pool> pool_;
};

} // namespace troupe
