#pragma once

#include "troupe/core/time.hpp"

namespace troupe {

/// Lets something that may come in floods, such as a warning, through once in each period.
class throttle {
public:
  explicit throttle(duration period) noexcept : period_(period) {}

  bool admits(time_point now) noexcept {
    if (now < closed_until_)
      return false;
    closed_until_ = now + period_;
    return true;
  }

private:
  duration period_;
  time_point closed_until_;
};

} // namespace troupe
