#pragma once

#include "troupe/core/slot_claims.hpp"

#include <memory>

namespace troupe {

/// When a cron job is due: a crontab line's five fields, in a time zone.
///
/// Where the clocks change, a job that is due in every hour follows real time. Any other runs once
/// for a time that comes twice, at the first; and for times that are skipped, when the clocks jump.
class cron_schedule {
public:
  /// `zone` is a name such as "Europe/Berlin". Throws `std::invalid_argument`, naming the cause.
  cron_schedule(std::string_view fields, std::string_view zone = "UTC");
  cron_schedule(const char* fields) : cron_schedule(std::string_view{fields}) {}
  cron_schedule(const std::string& fields) : cron_schedule(std::string_view{fields}) {}

  /// The first slot that is later than `moment`.
  cron_slot next_after(cron_slot moment) const;

private:
  struct parts;
  std::shared_ptr<const parts> parts_;
};

} // namespace troupe
