#include "troupe/codec/json_writer.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstring>

namespace troupe::json {
namespace {

bool is_plain(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x20 && byte < 0x80 && c != '"' && c != '\\';
}

/// The first character that is not `is_plain`, testing eight at a time.
const char* skip_plain(const char* at, const char* end) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  for (std::uint64_t word = 0; end - at >= 8; at += 8) {
    std::memcpy(&word, at, 8);
    const auto special =
        word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones);
    if ((special & ones * 0x80) != 0)
      break;
  }
  while (at != end && is_plain(*at))
    ++at;
  return at;
}

void write_escape(std::string& out, char c) {
  constexpr std::string_view special = "\"\\\n\r\t";
  if (const auto position = special.find(c); position != std::string_view::npos) {
    out += '\\';
    out += "\"\\nrt"[position];
  } else {
    fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(c));
  }
}

template <class Number>
void write_digits(std::string& out, Number value) {
  char digits[32];
  if (std::is_integral_v<Number> || std::isfinite(value))
    out.append(digits, std::to_chars(digits, std::end(digits), value).ptr - digits);
  else
    out += "null";
}

} // namespace

void write_text(std::string& out, std::string_view text) {
  namespace utf = boost::locale::utf;
  out += '"';
  const auto* end = text.data() + text.size();
  const auto* unwritten = text.data();
  for (const auto* at = skip_plain(unwritten, end); at != end; at = skip_plain(at, end)) {
    const bool ascii = static_cast<unsigned char>(*at) < 0x80;
    if (const auto* next = at;
        !ascii && utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, end))) {
      at = next;
      continue;
    }
    out.append(unwritten, static_cast<std::size_t>(at - unwritten));
    if (ascii)
      write_escape(out, *at);
    else
      out += "\xEF\xBF\xBD";
    unwritten = ++at;
  }
  out.append(unwritten, static_cast<std::size_t>(end - unwritten));
  out += '"';
}

void write_number(std::string& out, std::int64_t value) {
  write_digits(out, value);
}

void write_number(std::string& out, std::uint64_t value) {
  write_digits(out, value);
}

void write_number(std::string& out, double value) {
  write_digits(out, value);
}

void write_number(std::string& out, float value) {
  write_digits(out, value);
}

} // namespace troupe::json
