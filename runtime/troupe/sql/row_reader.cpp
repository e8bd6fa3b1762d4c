#include "troupe/sql/row_reader.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace troupe {

std::size_t row_reader::find(std::string_view name) const {
  const auto& columns = result_.columns;
  const auto named = [&](const auto& column) { return iequals(column, name); };
  if (const auto count = std::ranges::count_if(columns, named); count != 1)
    throw std::runtime_error{fmt::format("the query gives {} columns named {}; it gives {}",
                                         count == 0 ? "no" : "several", name,
                                         fmt::join(columns, ", "))};
  return static_cast<std::size_t>(std::ranges::find_if(columns, named) - columns.begin());
}

void row_reader::expect_one_column() const {
  if (result_.columns.size() != 1)
    throw std::runtime_error{
        fmt::format("the query gives {} columns; read its rows into a described struct",
                    result_.columns.size())};
}

std::int64_t row_reader::integer(std::size_t column, std::int64_t min, std::uint64_t max) {
  std::optional<std::int64_t> value;
  if (const auto* whole = std::get_if<std::int64_t>(&cell(column)))
    value = *whole;
  else if (const auto* decimal = std::get_if<sql_decimal>(&cell(column)))
    value = parse_number<std::int64_t>(decimal->digits);
  if (!value || *value < min || std::cmp_greater(*value, max))
    mismatch(column,
             fmt::format("an integer from {} to {}", min, std::min<std::uint64_t>(max, INT64_MAX)));
  return *value;
}

double row_reader::real(std::size_t column) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell(column)))
    return static_cast<double>(*whole);
  if (const auto* value = std::get_if<double>(&cell(column)))
    return *value;
  if (const auto* decimal = std::get_if<sql_decimal>(&cell(column)))
    if (const auto value = parse_number<double>(decimal->digits))
      return *value;
  mismatch(column, "a number");
}

std::string row_reader::text(std::size_t column) {
  if (auto* value = std::get_if<std::string>(&cell(column)))
    return std::move(*value);
  if (auto* decimal = std::get_if<sql_decimal>(&cell(column)))
    return std::move(decimal->digits);
  mismatch(column, "text");
}

timestamp row_reader::time(std::size_t column, bool as_wall_time) {
  const auto* written = std::get_if<std::string>(&cell(column));
  const auto value = written != nullptr ? parse_timestamp(*written) : std::nullopt;
  if (!value)
    mismatch(column, "a date or a timestamp in the years 1 to 9999");
  if (as_wall_time && !fits_wall_time(*value))
    mismatch(column, "a time from 1678 to 2262 unless it is read as a troupe::timestamp");
  return *value;
}

blob row_reader::bytes(std::size_t column) {
  if (auto* value = std::get_if<blob>(&cell(column)))
    return std::move(*value);
  mismatch(column, "a blob");
}

void row_reader::mismatch(std::size_t column, std::string_view wanted) {
  constexpr std::string_view kinds[] = {"NULL, which needs a std::optional",
                                        "an integer",
                                        "a real number",
                                        "text",
                                        "a blob",
                                        "a decimal",
                                        "a time"};
  throw std::runtime_error{fmt::format("the column {} should hold {}, but row {} has {}",
                                       result_.columns[column], wanted, row_ + 1,
                                       kinds[cell(column).index()])};
}

} // namespace troupe
