#pragma once

#include "troupe/sql/sql.hpp"

#include <mysql.h>

namespace troupe::mysql_driver {

/// Bindings that refer to `parameters`, which it may rewrite.
std::vector<MYSQL_BIND> bind_parameters(std::vector<sql_value>& parameters);

/// Reads a result that has been stored, without waiting. Throws `sql_error`.
sql_result read_rows(MYSQL_STMT& statement);

sql_error refusal(unsigned number, std::string_view state, std::string_view text);

} // namespace troupe::mysql_driver
