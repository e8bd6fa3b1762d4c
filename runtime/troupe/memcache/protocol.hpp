#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace troupe::memcache_driver {

/// No server can be set to take a larger value.
inline constexpr std::size_t max_value = std::size_t{1} << 30;

/// One line of a reply, with the bytes that follow it if it announces a value.
struct reply_part {
  /// How much of the input it has taken.
  std::size_t size = 0;
  std::string_view line = {};
  /// Empty unless it is a value.
  std::string_view key = {};
  std::string_view value = {};
  std::uint64_t version = 0;
};

/// The part that `input` begins with; empty until all of it is there. Throws `unreachable` if it is
/// not memcached's text protocol.
std::optional<reply_part> parse_part(std::string_view input);

} // namespace troupe::memcache_driver
