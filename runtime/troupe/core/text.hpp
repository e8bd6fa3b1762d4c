#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace troupe {

constexpr char ascii_lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

/// Compares without regard to the case of ASCII letters.
constexpr bool iequals(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return ascii_lower(x) == ascii_lower(y); });
}

std::string ascii_lower(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

/// Takes what comes before the first `separator`, or all, out of `text`, and the separator too.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const auto taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::string percent_encode(std::string_view text);

/// Appends to `out`, and returns the part added. Empty if an escape is bad.
std::optional<std::string_view> percent_decode(std::string_view text, std::string& out,
                                               bool plus_is_space);

/// The number that all of `text` spells, if `Number` can hold it.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  return failure == std::errc{} && stop == end ? std::optional{value} : std::nullopt;
}

struct quantity_unit {
  std::string_view name;
  std::uint64_t size;
};

/// Adds up terms such as "1m 30s" or "1.5MiB". Empty if malformed or beyond 63 bits.
std::optional<std::int64_t> parse_quantity(std::string_view text,
                                           std::span<const quantity_unit> units);

} // namespace troupe
