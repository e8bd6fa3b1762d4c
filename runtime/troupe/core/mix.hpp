#pragma once

#include <cstdint>

namespace troupe {

/// Scatters the bits of `x`, as the last step of SplitMix64 does.
constexpr std::uint64_t mix(std::uint64_t x) noexcept {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// The next number of the SplitMix64 sequence that `state` stands in.
constexpr std::uint64_t next_random(std::uint64_t& state) noexcept {
  return mix(state += 0x9e3779b97f4a7c15);
}

} // namespace troupe
