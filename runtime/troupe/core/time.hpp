#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

using duration = std::chrono::nanoseconds;

/// A moment on a loop's clock, which never goes back and may be virtual.
using time_point = std::chrono::steady_clock::time_point;

/// A moment on the calendar, for people to read.
using wall_time = std::chrono::system_clock::time_point;

/// The same in microseconds, which reach every year that databases have.
using timestamp = std::chrono::sys_time<std::chrono::microseconds>;

template <class T>
concept calendar_time = std::is_same_v<T, std::chrono::sys_time<typename T::duration>>;

/// The deadline of what has none.
inline constexpr time_point never = time_point::max();

/// `start + delay`, or `never` if that would overflow.
constexpr time_point after(time_point start, duration delay) {
  return delay >= never - start ? never : start + delay;
}

/// Reads "250ms", "1.5s" or "1m30s". The units are ns, us, ms, s, m, min, h and d.
std::optional<duration> parse_duration(std::string_view text);

/// Writes what `parse_duration` reads, with a minus sign before it if it is negative.
std::string format_duration(duration value);

/// RFC 3339 in UTC, with microseconds.
std::string format_time(timestamp value);
inline std::string format_time(wall_time value) {
  return format_time(std::chrono::floor<timestamp::duration>(value));
}

} // namespace troupe
