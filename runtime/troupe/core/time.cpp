#include "troupe/core/time.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

constexpr std::uint64_t second = 1'000'000'000;

// Largest first, and each one's usual spelling before any other.
constexpr quantity_unit units[] = {
    {"d", 86'400 * second}, {"h", 3'600 * second}, {"m", 60 * second}, {"min", 60 * second},
    {"s", second},          {"ms", 1'000'000},     {"us", 1'000},      {"ns", 1},
};

} // namespace

std::optional<duration> parse_duration(std::string_view text) {
  if (const auto count = parse_quantity(text, units))
    return duration{*count};
  return std::nullopt;
}

std::string format_duration(duration value) {
  if (value == duration::zero())
    return "0s";
  std::string text = value.count() < 0 ? "-" : "";
  auto rest = static_cast<std::uint64_t>(value.count());
  if (value.count() < 0)
    rest = -rest;
  for (const auto& unit : units) {
    if (rest >= unit.size)
      text += fmt::format("{}{}", rest / unit.size, unit.name);
    rest %= unit.size;
  }
  return text;
}

std::string format_time(timestamp value) {
  using namespace std::chrono;
  const year_month_day date{floor<days>(value)};
  const hh_mm_ss time{value - floor<days>(value)};
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", int{date.year()},
                     unsigned{date.month()}, unsigned{date.day()}, time.hours().count(),
                     time.minutes().count(), time.seconds().count(), time.subseconds().count());
}

} // namespace troupe
