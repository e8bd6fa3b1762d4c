#include "troupe/postgres/values.hpp"

#include "troupe/core/text.hpp"

#include <boost/algorithm/hex.hpp>
#include <fmt/format.h>

namespace troupe::postgres_driver {
namespace {

enum type_id : std::uint16_t {
  bool_id = 16,
  bytea_id = 17,
  int8_id = 20,
  int2_id = 21,
  int4_id = 23,
  oid_id = 26,
  float4_id = 700,
  float8_id = 701,
  date_id = 1082,
  time_id = 1083,
  numeric_id = 1700,
};

/// Up to it, a message of the protocol can hold a value.
constexpr std::size_t max_value_size = 1'000'000'000;

sql_value read_cell(Oid type, std::string_view text) {
  switch (type) {
  case bool_id:
    return std::int64_t{text == "t"};
  case int2_id:
  case int4_id:
  case int8_id:
  case oid_id:
    return parse_number<std::int64_t>(text).value();
  case float4_id:
  case float8_id:
    return parse_number<double>(text).value();
  case numeric_id:
    return sql_decimal{std::string{text}};
  case bytea_id: {
    text.remove_prefix(2);
    blob bytes(text.size() / 2);
    boost::algorithm::unhex(text, reinterpret_cast<unsigned char*>(bytes.data()));
    return bytes;
  }
  default:
    return std::string{text};
  }
}

[[noreturn]] void refuse_argument(std::size_t index, std::string_view why) {
  throw sql_error{sql_error::cause::other, fmt::format("argument {} {}", index + 1, why)};
}

} // namespace

void arguments::assign(std::span<const sql_value> given, std::span<const Oid> types) {
  if (given.size() != types.size())
    throw sql_refusal::argument_count(types.size(), given.size());
  values.assign(given.size(), nullptr);
  lengths.assign(given.size(), 0);
  formats.assign(given.size(), 0);
  texts_.resize(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto pass = [&](std::string_view bytes, bool is_binary) {
      if (bytes.size() > max_value_size)
        refuse_argument(i, "is larger than PostgreSQL's limit of 1 GB");
      if (!is_binary && bytes.contains('\0'))
        refuse_argument(i, "has a NUL, which PostgreSQL's text cannot hold");
      values[i] = bytes.empty() ? "" : bytes.data();
      lengths[i] = static_cast<int>(bytes.size());
      formats[i] = is_binary ? 1 : 0;
    };
    const auto& value = given[i];
    if (const auto* whole = std::get_if<std::int64_t>(&value))
      pass(texts_[i] = fmt::to_string(*whole), false);
    else if (const auto* real = std::get_if<double>(&value))
      pass(texts_[i] = fmt::to_string(*real), false);
    else if (const auto* text = std::get_if<std::string>(&value))
      pass(*text, types[i] == bytea_id); // As text, its backslashes would be taken for escapes.
    else if (const auto* bytes = std::get_if<blob>(&value))
      pass(codec::bytes_of(*bytes), true);
    else if (const auto* decimal = std::get_if<sql_decimal>(&value))
      pass(decimal->digits, false);
    else if (const auto* time = std::get_if<timestamp>(&value))
      pass(texts_[i] = format_timestamp(*time) + "+00", false);
  }
}

bool rounds_silently(Oid type) {
  return type == float4_id || type == date_id || type == time_id;
}

sql_result read_result(PGresult& result) {
  sql_result read;
  const int columns = PQnfields(&result);
  const int rows = PQntuples(&result);
  read.columns.reserve(static_cast<std::size_t>(columns));
  for (int column = 0; column < columns; ++column)
    read.columns.emplace_back(PQfname(&result, column));
  read.cells.reserve(read.columns.size() * static_cast<std::size_t>(rows));
  for (int row = 0; row < rows; ++row)
    for (int column = 0; column < columns; ++column)
      read.cells.push_back(
          PQgetisnull(&result, row, column) != 0
              ? sql_value{}
              : read_cell(PQftype(&result, column),
                          {PQgetvalue(&result, row, column),
                           static_cast<std::size_t>(PQgetlength(&result, row, column))}));
  if (!std::string_view{PQcmdStatus(&result)}.starts_with("SELECT"))
    read.affected = parse_number<std::int64_t>(PQcmdTuples(&result)).value_or(0);
  return read;
}

sql_error read_failure(const PGresult& result) {
  const auto field = [&](int which) -> std::string_view {
    const auto* text = PQresultErrorField(&result, which);
    return text != nullptr ? text : "";
  };
  const auto state = field(PG_DIAG_SQLSTATE);
  if (state == "25P02")
    return sql_refusal::transaction_ended();
  auto why = state.starts_with("23") ? sql_error::cause::constraint : sql_error::cause::other;
  if (state == "40001" || state == "40P01" || state == "55P03")
    why = sql_error::cause::busy;
  return {why, fmt::format("{} (SQLSTATE {})", field(PG_DIAG_MESSAGE_PRIMARY), state)};
}

} // namespace troupe::postgres_driver
