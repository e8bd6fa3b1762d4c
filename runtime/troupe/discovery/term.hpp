#pragma once

#include "troupe/core/loop.hpp"

namespace troupe::discovery {

/// One candidate's bid to be the only one of its name in the cluster, and its time in office. Any
/// thread may read it.
struct term {
  /// Zero until it is elected. Each later winner has a higher one.
  std::atomic<std::int64_t> token = 0;
  /// From then on it must begin nothing. It moves on with each renewal of the lease.
  std::atomic<time_point> step_down_at{};
  /// By then it must have stopped.
  std::atomic<time_point> ends_at{};

  /// Posted to `home` when it is elected, and when `step_down_at` has come sooner. Only `home` may
  /// call or reset it.
  callback on_news;
  std::shared_ptr<loop> home = loop::here().shared_from_this();
};

} // namespace troupe::discovery
