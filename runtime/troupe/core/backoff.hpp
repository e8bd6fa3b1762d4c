#pragma once

#include "troupe/core/time.hpp"

namespace troupe {

class loop;

/// Spaces out attempts at something that keeps failing.
class backoff {
public:
  static constexpr duration first_delay = std::chrono::milliseconds{100};
  static constexpr duration longest_delay = std::chrono::seconds{5};
  /// After this long without a failure, the next one counts as the first.
  static constexpr duration recovery = std::chrono::seconds{60};
  static constexpr int max_restarts = 5;

  /// Notes that the attempt works, from now on.
  void succeeded(time_point now) noexcept { healthy_since_ = now; }

  /// Notes a failure and returns the delay: twice the last, give or take 20%.
  duration failed(loop& home) noexcept;

  /// Whether the last failure was that of the last restart allowed.
  bool exhausted() const noexcept { return failures_ > max_restarts; }

private:
  time_point healthy_since_ = never;
  int failures_ = 0;
};

} // namespace troupe
