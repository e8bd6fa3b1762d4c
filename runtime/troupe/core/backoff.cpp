#include "troupe/core/backoff.hpp"

#include "troupe/core/loop.hpp"

#include <algorithm>

namespace troupe {

duration backoff::failed(loop& home) noexcept {
  if (home.now() >= after(std::exchange(healthy_since_, never), recovery))
    failures_ = 0;
  const auto plain = std::min(first_delay * (1 << std::min(failures_++, 16)), longest_delay);
  const auto per_mille = 800 + static_cast<int>(home.random() % 401);
  return std::min(plain * per_mille / 1000, longest_delay);
}

} // namespace troupe
