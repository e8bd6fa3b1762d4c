#pragma once

#include "troupe/codec/traits.hpp"
#include "troupe/core/error.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/core/timestamp.hpp"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>
#include <vector>

namespace troupe {

/// A NUMERIC or DECIMAL cell, digit for digit.
struct sql_decimal {
  std::string digits;
};

/// A parameter or a cell. The first alternative is NULL. A cell has a timestamp as text.
using sql_value =
    std::variant<std::monostate, std::int64_t, double, std::string, blob, sql_decimal, timestamp>;

/// One SQL statement, with a `?` for each parameter.
struct sql_statement {
  std::string text;
  std::vector<sql_value> parameters;
};

struct sql_result {
  std::vector<std::string> columns;
  /// Row after row.
  std::vector<sql_value> cells;
  /// How many rows the statement inserted, changed or deleted.
  std::int64_t affected = 0;

  std::size_t rows() const noexcept { return columns.empty() ? 0 : cells.size() / columns.size(); }
};

template <class T>
sql_value to_sql_value(const T& value) {
  if constexpr (std::is_same_v<T, std::nullptr_t> || std::is_same_v<T, std::nullopt_t>) {
    return {};
  } else if constexpr (codec::is_a<T, std::optional>) {
    return value ? to_sql_value(*value) : sql_value{};
  } else if constexpr (codec::is_a<T, required>) {
    return to_sql_value(*value);
  } else if constexpr (std::is_same_v<T, bool>) {
    return std::int64_t{value};
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<std::int64_t>(value))
      throw invalid("an SQL integer must be below 2^63");
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::floating_point<T>) {
    return static_cast<double>(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string{std::string_view{value}};
  } else if constexpr (codec::described_enum<T>) {
    return std::string{name_of(value)};
  } else if constexpr (calendar_time<T>) {
    return checked_timestamp(std::chrono::floor<timestamp::duration>(value));
  } else if constexpr (std::is_same_v<T, secret>) {
    return value.reveal();
  } else {
    static_assert(std::is_same_v<T, blob>,
                  "an SQL parameter is a number, text, a described enum, a time, "
                  "a troupe::blob, nullptr, or an optional of one");
    return value;
  }
}

} // namespace troupe
