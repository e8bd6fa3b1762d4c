#include "troupe/memcache/protocol.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/text.hpp"

namespace troupe::memcache_driver {
namespace {

constexpr std::size_t max_line = 2048;
constexpr std::string_view line_end = "\r\n";

[[noreturn]] void reject() {
  throw unreachable("its reply is not memcached's");
}

} // namespace

std::optional<reply_part> parse_part(std::string_view input) {
  const auto end = input.substr(0, max_line).find(line_end);
  if (end == std::string_view::npos) {
    if (input.size() >= max_line)
      reject();
    return std::nullopt;
  }
  reply_part part{.size = end + line_end.size(), .line = input.substr(0, end)};
  auto words = part.line;
  if (take_until(words, ' ') != "VALUE")
    return part;
  part.key = take_until(words, ' ');
  take_until(words, ' '); // The flags.
  const auto size = parse_number<std::size_t>(take_until(words, ' '));
  const auto version = words.empty() ? 0 : parse_number<std::uint64_t>(words);
  if (part.key.empty() || !size || *size > max_value || !version)
    reject();
  if (input.size() < part.size + *size + line_end.size())
    return std::nullopt;
  if (input.substr(part.size + *size, line_end.size()) != line_end)
    reject();
  part.value = input.substr(part.size, *size);
  part.version = *version;
  part.size += *size + line_end.size();
  return part;
}

} // namespace troupe::memcache_driver
