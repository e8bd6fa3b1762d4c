// For each line "ZONE START COUNT FIELDS" of its input, prints the next slots as Unix times.

#include <troupe/cron/schedule.hpp>

#include <fmt/format.h>

#include <iostream>

int main() {
  std::string zone;
  std::string fields;
  std::int64_t start = 0;
  for (int count = 0; std::getline(std::cin >> zone >> start >> count, fields); fmt::print("\n")) {
    const troupe::cron_schedule schedule{fields, zone};
    for (troupe::cron_slot slot{std::chrono::seconds{start}}; count-- > 0;)
      fmt::print("{} ", (slot = schedule.next_after(slot)).time_since_epoch().count());
  }
}
