#pragma once

#include "troupe/sql/sql.hpp"

#include <libpq-fe.h>

#include <span>

namespace troupe::postgres_driver {

/// A statement's arguments as libpq takes them. It refers to the values, and is used again.
class arguments {
public:
  /// `types` are those that the server has inferred. Throws `sql_error`.
  void assign(std::span<const sql_value> given, std::span<const Oid> types);

  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;

private:
  std::vector<std::string> texts_;
};

/// Whether an argument of this type loses detail without an error.
bool rounds_silently(Oid type);

sql_result read_result(PGresult& result);

/// `result` must be an error.
sql_error read_failure(const PGresult& result);

} // namespace troupe::postgres_driver
