#include "troupe/core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace troupe {
namespace {

template <class Predicate>
std::string_view take_while(std::string_view& text, Predicate accepts) {
  const auto size =
      static_cast<std::size_t>(std::ranges::find_if_not(text, accepts) - text.begin());
  const auto taken = text.substr(0, size);
  text = trim(text.substr(size));
  return taken;
}

} // namespace

std::string ascii_lower(std::string_view text) {
  std::string lower{text};
  for (auto& c : lower)
    c = ascii_lower(c);
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos)
    return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string percent_encode(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (is_alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~')
      escaped += c;
    else
      escaped += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::optional<std::string_view> percent_decode(std::string_view text, std::string& out,
                                               bool plus_is_space) {
  const auto start = out.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out += plus_is_space && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    unsigned char byte = 0;
    const auto* digits = text.data() + i + 1;
    if (i + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2)
      return std::nullopt;
    out += static_cast<char>(byte);
    i += 2;
  }
  return std::string_view{out}.substr(start);
}

std::optional<std::int64_t> parse_quantity(std::string_view text,
                                           std::span<const quantity_unit> units) {
  text = trim(text);
  long double total = 0;
  do {
    const auto amount =
        parse_number<long double>(take_while(text, [](char c) { return is_digit(c) || c == '.'; }));
    const auto name = take_while(text, [](char c) { return is_alphanumeric(c) && !is_digit(c); });
    const auto unit =
        std::ranges::find_if(units, [&](const auto& known) { return iequals(known.name, name); });
    if (!amount || unit == units.end())
      return std::nullopt;
    total += std::round(*amount * static_cast<long double>(unit->size));
  } while (!text.empty());
  if (total > static_cast<long double>(std::numeric_limits<std::int64_t>::max()))
    return std::nullopt;
  return static_cast<std::int64_t>(total);
}

} // namespace troupe
