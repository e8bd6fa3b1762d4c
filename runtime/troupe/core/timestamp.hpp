#pragma once

#include "troupe/core/time.hpp"

namespace troupe {

inline bool fits_wall_time(timestamp value) noexcept {
  return std::chrono::abs(value.time_since_epoch()) <=
         std::chrono::floor<timestamp::duration>(wall_time::duration::max());
}

/// `value`, or throws `invalid` if it is outside the years 1 to 9999.
timestamp checked_timestamp(timestamp value);

/// "2027-01-31 23:59:59.250000" in UTC. A fraction of zero is left out, as SQLite does.
std::string format_timestamp(timestamp value);

/// Reads that, a date alone, or RFC 3339. With no offset it is UTC.
std::optional<timestamp> parse_timestamp(std::string_view text);

} // namespace troupe
