#include "troupe/postgres/placeholders.hpp"

#include "troupe/core/text.hpp"

namespace troupe::postgres_driver {
namespace {

bool is_in_word(char c) {
  return is_alphanumeric(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

std::size_t past(std::string_view text, std::string_view end, std::size_t from) {
  const auto found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

std::size_t escaped_string_size(std::string_view text) {
  std::size_t i = 2;
  while (i < text.size() && (text[i] != '\'' || text.substr(i, 2) == "''"))
    i += text[i] == '\\' || text[i] == '\'' ? 2 : 1;
  return std::min(i + 1, text.size());
}

std::size_t comment_size(std::string_view text) {
  std::size_t i = 2;
  for (int depth = 1; depth > 0 && i < text.size();) {
    const auto pair = text.substr(i, 2);
    const int change = static_cast<int>(pair == "/*") - static_cast<int>(pair == "*/");
    depth += change;
    i += change == 0 ? 1 : 2;
  }
  return i;
}

/// The size of the token that `text` begins with.
std::size_t token_size(std::string_view text) {
  if (text[0] == '\'' || text[0] == '"')
    return past(text, text.substr(0, 1), 1);
  if (iequals(text.substr(0, 2), "e'"))
    return escaped_string_size(text);
  if (text.starts_with("--"))
    return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with("/*"))
    return comment_size(text);
  if (text[0] != '$' && !is_in_word(text[0]))
    return 1;
  std::size_t size = 1;
  while (size < text.size() && (is_in_word(text[size]) || (text[size] == '$' && text[0] != '$')))
    ++size;
  const bool is_tag =
      text[0] == '$' && size < text.size() && text[size] == '$' && !is_digit(text[1]);
  return is_tag ? past(text, text.substr(0, size + 1), size + 1) : size;
}

} // namespace

std::string number_placeholders(std::string_view statement) {
  std::string out;
  for (std::size_t count = 0; !statement.empty();) {
    auto size = token_size(statement);
    if (statement.starts_with("??")) {
      out += '?';
      size = 2;
    } else if (statement[0] == '?') {
      // Otherwise it would join a word beside it, as in "LIMIT?".
      out.append(" $").append(std::to_string(++count)).append(" ");
    } else {
      out += statement.substr(0, size);
    }
    statement.remove_prefix(size);
  }
  return out;
}

} // namespace troupe::postgres_driver
