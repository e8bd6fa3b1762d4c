#include "troupe/mysql/values.hpp"

#include <fmt/format.h>

#include <mysqld_error.h>

namespace troupe::mysql_driver {
namespace {

constexpr unsigned binary_character_set = 63;
/// MySQL's number; MariaDB's has the SQLSTATE of a constraint.
constexpr unsigned check_violated = 3819;

/// Where the library puts one column of a row.
class column_buffer {
public:
  explicit column_buffer(const MYSQL_FIELD& field) : field_(field) {}

  MYSQL_BIND binding() {
    MYSQL_BIND made{};
    made.is_null = &is_null_;
    made.length = &size_;
    switch (field_.type) {
    case MYSQL_TYPE_TINY:
    case MYSQL_TYPE_SHORT:
    case MYSQL_TYPE_INT24:
    case MYSQL_TYPE_LONG:
    case MYSQL_TYPE_LONGLONG:
    case MYSQL_TYPE_YEAR:
      made.buffer_type = MYSQL_TYPE_LONGLONG;
      made.buffer = &whole_;
      made.is_unsigned = static_cast<my_bool>((field_.flags & UNSIGNED_FLAG) != 0);
      break;
    case MYSQL_TYPE_FLOAT:
    case MYSQL_TYPE_DOUBLE:
      made.buffer_type = MYSQL_TYPE_DOUBLE;
      made.buffer = &real_;
      break;
    default:
      // A time's `max_length` is not that of its text.
      text_.resize(std::max<std::size_t>(field_.max_length, 64) + 1);
      made.buffer_type = MYSQL_TYPE_STRING;
      made.buffer = text_.data();
      made.buffer_length = text_.size();
    }
    bound_as_ = made.buffer_type;
    return made;
  }

  sql_value value() const {
    if (is_null_ != 0)
      return {};
    if (bound_as_ == MYSQL_TYPE_DOUBLE)
      return real_;
    if (bound_as_ == MYSQL_TYPE_LONGLONG && whole_ < 0 && (field_.flags & UNSIGNED_FLAG) != 0)
      return sql_decimal{std::to_string(static_cast<std::uint64_t>(whole_))};
    if (bound_as_ == MYSQL_TYPE_LONGLONG)
      return whole_;
    switch (field_.type) {
    case MYSQL_TYPE_DECIMAL:
    case MYSQL_TYPE_NEWDECIMAL:
      return sql_decimal{text_.substr(0, size_)};
    case MYSQL_TYPE_DATE:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_DATETIME:
    case MYSQL_TYPE_TIMESTAMP:
    case MYSQL_TYPE_JSON:
      return text_.substr(0, size_);
    default:
      if (field_.charsetnr == binary_character_set)
        return codec::blob_of({text_.data(), size_});
      return text_.substr(0, size_);
    }
  }

private:
  const MYSQL_FIELD& field_;
  enum_field_types bound_as_{};
  std::int64_t whole_ = 0;
  double real_ = 0;
  std::string text_;
  unsigned long size_ = 0;
  my_bool is_null_ = 0;
};

} // namespace

std::vector<MYSQL_BIND> bind_parameters(std::vector<sql_value>& parameters) {
  std::vector<MYSQL_BIND> bindings;
  bindings.reserve(parameters.size());
  for (auto& value : parameters) {
    const auto add = [&](enum_field_types type, void* bytes, std::size_t size = 0) {
      static char nothing = 0;
      auto& made = bindings.emplace_back();
      made.buffer_type = type;
      made.buffer = bytes != nullptr ? bytes : &nothing;
      made.buffer_length = size;
    };
    if (const auto* time = std::get_if<timestamp>(&value))
      value = format_timestamp(*time);
    if (auto* whole = std::get_if<std::int64_t>(&value))
      add(MYSQL_TYPE_LONGLONG, whole);
    else if (auto* real = std::get_if<double>(&value))
      add(MYSQL_TYPE_DOUBLE, real);
    else if (auto* text = std::get_if<std::string>(&value))
      add(MYSQL_TYPE_STRING, text->data(), text->size());
    else if (auto* bytes = std::get_if<blob>(&value))
      add(MYSQL_TYPE_LONG_BLOB, bytes->data(), bytes->size());
    else if (auto* decimal = std::get_if<sql_decimal>(&value))
      add(MYSQL_TYPE_NEWDECIMAL, decimal->digits.data(), decimal->digits.size());
    else
      add(MYSQL_TYPE_NULL, nullptr);
  }
  return bindings;
}

sql_result read_rows(MYSQL_STMT& statement) {
  sql_result read;
  const std::span fields{mariadb_stmt_fetch_fields(&statement), mysql_stmt_field_count(&statement)};
  std::vector<column_buffer> buffers{fields.begin(), fields.end()};
  std::vector<MYSQL_BIND> bindings;
  bindings.reserve(fields.size());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    read.columns.emplace_back(fields[i].name, fields[i].name_length);
    bindings.push_back(buffers[i].binding());
  }
  read.cells.reserve(fields.size() * mysql_stmt_num_rows(&statement));
  int status = mysql_stmt_bind_result(&statement, bindings.data()) != 0 ? 1 : 0;
  while (status == 0 && (status = mysql_stmt_fetch(&statement)) == 0)
    for (const auto& each : buffers)
      read.cells.push_back(each.value());
  if (status != MYSQL_NO_DATA)
    throw sql_error{sql_error::cause::other,
                    fmt::format("cannot read a row: {}", mysql_stmt_error(&statement))};
  return read;
}

sql_error refusal(unsigned number, std::string_view state, std::string_view text) {
  // An ambiguous column has the SQLSTATE of a constraint too.
  const bool is_constraint = (state.starts_with("23") && number != ER_NON_UNIQ_ERROR) ||
                             number == ER_NO_DEFAULT_FOR_FIELD || number == check_violated;
  auto why = is_constraint ? sql_error::cause::constraint : sql_error::cause::other;
  if (number == ER_LOCK_DEADLOCK || number == ER_LOCK_WAIT_TIMEOUT || number == ER_CHECKREAD)
    why = sql_error::cause::busy;
  return {why, fmt::format("{} (error {})", text, number)};
}

} // namespace troupe::mysql_driver
