#pragma once

#include "troupe/core/time.hpp"

namespace troupe::net {

/// Tells a server when requests arrive faster than its loop gets through them. Such requests queue
/// in the kernel, where no count of handlers sees them.
///
/// One stall refuses nothing. Only once every request has waited over `max_wait`, for as long
/// again, does it refuse those that have waited over a fifth of that; it ends when none has for
/// `max_wait`.
class shedder {
public:
  /// When one connection's requests were there to be served.
  struct queue {
    int socket;
    /// The latest bytes had arrived by then.
    time_point arrived_by;
    /// Until then the connection was held up by its own client or handler.
    time_point heeded_since;
  };

  explicit shedder(duration max_wait) noexcept : max_wait_(max_wait) {}

  /// While all is well, it looks at one request a millisecond.
  bool refuses(const queue& from, time_point now) { return now >= next_look_ && look(from, now); }

private:
  bool look(const queue& from, time_point now);

  duration max_wait_;
  time_point next_look_;
  time_point last_look_;
  time_point late_since_ = never;
  time_point shedding_until_;
};

} // namespace troupe::net
