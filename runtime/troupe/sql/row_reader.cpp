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
  const auto* value = std::get_if<std::int64_t>(&cell(column));
  if (value == nullptr || *value < min || std::cmp_greater(*value, max))
    mismatch(column, fmt::format("an integer from {} to {}", min, max));
  return *value;
}

double row_reader::real(std::size_t column) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell(column)))
    return static_cast<double>(*whole);
  if (const auto* value = std::get_if<double>(&cell(column)))
    return *value;
  mismatch(column, "a number");
}

std::string row_reader::text(std::size_t column) {
  if (auto* value = std::get_if<std::string>(&cell(column)))
    return std::move(*value);
  mismatch(column, "text");
}

blob row_reader::bytes(std::size_t column) {
  if (auto* value = std::get_if<blob>(&cell(column)))
    return std::move(*value);
  mismatch(column, "a blob");
}

void row_reader::mismatch(std::size_t column, std::string_view wanted) {
  constexpr std::string_view kinds[] = {"NULL, which needs a std::optional", "an integer",
                                        "a real number", "text", "a blob"};
  throw std::runtime_error{fmt::format("the column {} should hold {}, but row {} has {}",
                                       result_.columns[column], wanted, row_ + 1,
                                       kinds[cell(column).index()])};
}

} // namespace troupe
