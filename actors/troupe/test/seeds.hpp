#pragma once

#include <cstdint>
#include <ranges>

namespace troupe::test {

struct seed_range {
  std::uint64_t first;
  std::uint64_t last;
};

/// From 1 to `count`, unless `$TROUPE_SEED` names one ("17") or a range ("1..5000"). Throws
/// `std::invalid_argument` if that is malformed.
seed_range chosen_seeds(std::uint64_t count);

/// Those seeds, for a `for` loop.
inline auto seeds(std::uint64_t count) {
  const auto [first, last] = chosen_seeds(count);
  return std::views::iota(first, last + 1);
}

} // namespace troupe::test
