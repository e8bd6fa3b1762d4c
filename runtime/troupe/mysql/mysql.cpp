#include "troupe/mysql/mysql.hpp"

#include "troupe/mysql/connection.hpp"

namespace troupe {

void mysql::check(const component_config& config) {
  mysql_driver::login{config};
}

mysql::mysql(const component_config& config)
    : sql_server(config, {.system = "mysql",
                          .make = [access = std::make_shared<mysql_driver::login>(config)] {
                            return std::make_shared<mysql_driver::connection>(access);
                          }}) {}

} // namespace troupe
