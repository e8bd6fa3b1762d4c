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

} // namespace

/// It doubles only what it has written itself, so that many short uses of one string stay cheap.
void format::grow(std::size_t size) {
  constexpr std::size_t least = 128;
  const auto used = static_cast<std::size_t>(at_ - out_.data());
  const auto wanted = used + size + std::max(used - start_, least);
  // What fits without allocating is written without that.
  out_.resize(used + size <= out_.capacity() ? std::min(wanted, out_.capacity()) : wanted);
  at_ = out_.data() + used;
  end_ = out_.data() + out_.size();
}

void format::escape(char c) {
  constexpr std::string_view special = "\"\\\n\r\t";
  if (const auto position = special.find(c); position != std::string_view::npos)
    put(std::string_view{R"(\"\\\n\r\t)"}.substr(2 * position, 2));
  else
    put(fmt::format("\\u{:04x}", static_cast<int>(c)));
}

void format::text(std::string_view value) {
  namespace utf = boost::locale::utf;
  put("\"");
  const auto* end = value.data() + value.size();
  const auto* unwritten = value.data();
  for (const auto* at = skip_plain(unwritten, end); at != end; at = skip_plain(at, end)) {
    const bool ascii = static_cast<unsigned char>(*at) < 0x80;
    if (const auto* next = at;
        !ascii && utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, end))) {
      at = next;
      continue;
    }
    put({unwritten, at});
    if (ascii)
      escape(*at);
    else
      put("\xEF\xBF\xBD");
    unwritten = ++at;
  }
  put({unwritten, end});
  put("\"");
}

template <class Number>
void format::digits(Number value) {
  constexpr std::size_t longest = 32;
  if (!std::is_integral_v<Number> && !std::isfinite(value))
    return null();
  make_room(longest);
  at_ = std::to_chars(at_, end_, value).ptr;
}

void format::number(std::int64_t value) {
  digits(value);
}

void format::number(std::uint64_t value) {
  digits(value);
}

void format::number(double value) {
  digits(value);
}

void format::number(float value) {
  digits(value);
}

} // namespace troupe::json
