#include "troupe/postgres/postgres.hpp"

#include "troupe/postgres/connection.hpp"

namespace troupe {

void postgres::check(const component_config& config) {
  postgres_driver::login{config};
}

postgres::postgres(const component_config& config)
    : sql_server(config, {.system = "postgresql",
                          .depth = 16,
                          .max_depth = 256,
                          .make = [shared = std::make_shared<postgres_driver::database>(config)] {
                            return std::make_shared<postgres_driver::connection>(shared);
                          }}) {}

} // namespace troupe
