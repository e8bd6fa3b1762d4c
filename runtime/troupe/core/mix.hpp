#pragma once

#include <cstdint>

namespace troupe {

/// Scatters the bits of `x`, as the last step of SplitMix64 does.
constexpr std::uint64_t mix(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

} // namespace troupe
