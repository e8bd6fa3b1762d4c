#pragma once

#include <troupe/troupe.hpp>

#include <ctime>

namespace bench {

using troupe::task;

void add_web(troupe::app& app);
void add_askers(troupe::app& app);
void add_costs(troupe::app& app);

/// Each prints its figures.
void ask_with_stock_caf(std::chrono::seconds span);
void start_and_stop_workers(std::size_t count, bool named);
void reload(std::chrono::seconds span);
void bare_cost(std::string_view work, std::chrono::seconds span);

inline double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

/// Of all threads.
inline double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

} // namespace bench
