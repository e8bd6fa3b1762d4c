#pragma once

#include "troupe/sql/value.hpp"

#include <limits>

namespace troupe {

/// Moves a result's rows into structs, by column name, or its one column into plain values. A cell
/// that does not fit throws `std::runtime_error`, naming the column.
class row_reader {
public:
  explicit row_reader(sql_result result) : result_(std::move(result)) {}

  template <class Row>
  std::vector<Row> all() {
    std::vector<std::size_t> columns;
    if constexpr (codec::described_struct<Row>)
      boost::mp11::mp_for_each<codec::members_of<Row>>(
          [&](auto member) { columns.push_back(find(member.name)); });
    else
      expect_one_column();

    std::vector<Row> rows;
    rows.reserve(result_.rows());
    for (row_ = 0; row_ < result_.rows(); ++row_) {
      Row row{};
      if constexpr (codec::described_struct<Row>)
        codec::for_each_member(row, [&, next = columns.begin()](auto, auto& member) mutable {
          read(*next++, member);
        });
      else
        read(0, row);
      rows.push_back(std::move(row));
    }
    return rows;
  }

private:
  template <class T>
  void read(std::size_t column, T& out) {
    if constexpr (codec::is_a<T, std::optional>) {
      if (std::holds_alternative<std::monostate>(cell(column)))
        out.reset();
      else
        read(column, out.emplace());
    } else if constexpr (codec::is_a<T, required>) {
      read(column, *out);
    } else if constexpr (std::integral<T>) {
      using limits = std::numeric_limits<T>;
      out = static_cast<T>(integer(column, limits::min(), limits::max()));
    } else if constexpr (std::floating_point<T>) {
      out = static_cast<T>(real(column));
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, secret>) {
      out = T{text(column)};
    } else if constexpr (calendar_time<T>) {
      // Nanoseconds reach only from 1678 to 2262.
      const auto found = time(column, std::is_same_v<T, wall_time>);
      out = std::chrono::floor<typename T::duration>(found);
    } else if constexpr (codec::described_enum<T>) {
      if (!boost::describe::enum_from_string(text(column).c_str(), out))
        mismatch(column, "the name of an enumerator");
    } else {
      static_assert(std::is_same_v<T, blob>,
                    "an SQL column is read into a number, a std::string, a "
                    "described enum, a time, a troupe::blob, or an optional of one");
      out = bytes(column);
    }
  }

  sql_value& cell(std::size_t column) {
    return result_.cells[row_ * result_.columns.size() + column];
  }
  std::size_t find(std::string_view name) const;
  void expect_one_column() const;
  std::int64_t integer(std::size_t column, std::int64_t min, std::uint64_t max);
  double real(std::size_t column);
  std::string text(std::size_t column);
  timestamp time(std::size_t column, bool as_wall_time);
  blob bytes(std::size_t column);
  [[noreturn]] void mismatch(std::size_t column, std::string_view wanted);

  sql_result result_;
  std::size_t row_ = 0;
};

} // namespace troupe
