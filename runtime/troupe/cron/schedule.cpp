#include "troupe/cron/schedule.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/cron/expression.hpp"

#include <fmt/format.h>

#include <cctz/time_zone.h>

namespace troupe {
namespace {

using namespace std::chrono;

constexpr cctz::civil_second civil_epoch{1970};

cctz::time_zone zone_named(std::string_view name) {
  name = trim(name);
  auto zone = cctz::utc_time_zone();
  // The library would take a path, too.
  if (!iequals(name, "UTC") &&
      (name.empty() || !is_alphanumeric(name.front()) || name.contains('.') ||
       !cctz::load_time_zone(std::string{name}, &zone)))
    throw std::invalid_argument{fmt::format(
        "the time zone {} is unknown; spell it like \"Europe/Berlin\", and have tzdata installed",
        quote(name))};
  return zone;
}

} // namespace

struct cron_schedule::parts {
  cron::expression fields;
  cctz::time_zone zone;
};

cron_schedule::cron_schedule(std::string_view fields, std::string_view zone)
    : parts_(std::make_shared<parts>(cron::expression{fields}, zone_named(zone))) {}

cron_slot cron_schedule::next_after(cron_slot moment) const {
  const auto& [fields, zone] = *parts_;
  // If the clocks are about to go back, a time that they have passed will come again.
  const auto offset = std::min(zone.lookup(moment).offset, zone.lookup(moment + days{1}).offset);
  auto shown = floor<minutes>(local_seconds{moment.time_since_epoch() + seconds{offset}});
  auto best = cron_slot::max();
  for (;; shown += 1min) {
    shown = fields.first_from(shown);
    const auto found = zone.lookup(civil_epoch + seconds{shown.time_since_epoch()}.count());
    const bool is_skipped = found.kind == cctz::time_zone::civil_lookup::SKIPPED;
    if (is_skipped && fields.is_hourly())
      continue;
    // No later time on the clock comes sooner than this.
    if (const cron_slot first = is_skipped ? found.trans : found.pre; first > moment)
      return std::min(best, first);
    if (fields.is_hourly() && found.post > moment)
      best = std::min<cron_slot>(best, found.post);
  }
}

} // namespace troupe
