#pragma once

#include "troupe/sql/sql_server.hpp"

namespace troupe {

/// The driver for `postgres://USER:PASSWORD@HOST:5432/DATABASE?OPTION=VALUE`, with libpq's options.
/// Register it with `app.use<troupe::postgres>()` and use it as a `troupe::sql`.
class postgres final : public sql_server {
public:
  static constexpr std::string_view scheme = "postgres";

  static void check(const component_config& config);
  explicit postgres(const component_config& config);

  sql_dialect dialect() const noexcept override { return sql_dialect::postgres; }
};

} // namespace troupe
