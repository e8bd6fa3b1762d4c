#include "troupe/codec/byte_size.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

constexpr quantity_unit units[] = {
    {"GiB", 1 << 30},      {"MiB", 1 << 20},  {"KiB", 1 << 10}, {"B", 1},
    {"GB", 1'000'000'000}, {"MB", 1'000'000}, {"kB", 1'000},
};

} // namespace

std::optional<byte_size> parse_byte_size(std::string_view text) {
  if (const auto bare = parse_number<std::size_t>(trim(text)); bare && *bare <= INT64_MAX)
    return byte_size{*bare};
  if (const auto bytes = parse_quantity(text, units))
    return byte_size{static_cast<std::size_t>(*bytes)};
  return std::nullopt;
}

std::string format_byte_size(byte_size size) {
  for (const auto& unit : units)
    if (size.bytes >= unit.size && size.bytes % unit.size == 0)
      return fmt::format("{}{}", size.bytes / unit.size, unit.name);
  return "0B";
}

} // namespace troupe
