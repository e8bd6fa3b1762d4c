#pragma once

#include "troupe/sql/sql_server.hpp"

namespace troupe {

/// The driver for `mysql://USER:PASSWORD@HOST:3306/DATABASE`, which is also MariaDB's. Register it
/// with `app.use<troupe::mysql>()` and use it as a `troupe::sql`.
class mysql final : public sql_server {
public:
  static constexpr std::string_view scheme = "mysql";

  static void check(const component_config& config);
  explicit mysql(const component_config& config);

  sql_dialect dialect() const noexcept override { return sql_dialect::mysql; }
};

} // namespace troupe
