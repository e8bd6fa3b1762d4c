#pragma once

#include <bitset>
#include <chrono>
#include <optional>
#include <string_view>

namespace troupe::cron {

/// A time as a clock on the wall shows it, in no zone.
using clock_time = std::chrono::local_time<std::chrono::minutes>;

/// The five fields of a crontab line: minute, hour, day of the month, month and day of the week.
class expression {
public:
  /// Throws `std::invalid_argument`, naming the field; also if no day ever matches.
  explicit expression(std::string_view text);

  /// The first that matches, from `start` on.
  clock_time first_from(clock_time start) const;

  /// Whether it matches in every hour, so that it means a period rather than times of day.
  bool is_hourly() const noexcept { return hours_.count() == 24; }

private:
  using field = std::bitset<60>;

  bool matches(std::chrono::local_days day) const;
  std::optional<clock_time> search(clock_time start) const;

  field minutes_;
  field hours_;
  field days_;
  field months_;
  field weekdays_;
  /// Both day fields are restricted, so that one of them is enough.
  bool either_day_ = false;
};

} // namespace troupe::cron
