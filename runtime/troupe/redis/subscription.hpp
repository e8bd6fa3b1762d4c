#pragma once

#include "troupe/core/task.hpp"

#include <memory>
#include <string>
#include <vector>

namespace troupe {

namespace backend {
class pool;
}

struct redis_message {
  std::string channel;
  std::string payload;
  /// Whether messages before this one may have been missed, because the connection was lost.
  bool after_gap = false;
};

/// Receives messages until it is destroyed, and subscribes again after a lost connection. It
/// belongs to the loop that made it.
class redis_subscription {
public:
  /// With more than this unread, it drops its connection, which makes a gap.
  static constexpr std::size_t max_unread_bytes = std::size_t{64} << 20;

  redis_subscription(redis_subscription&&) noexcept;
  redis_subscription& operator=(redis_subscription&&) noexcept;
  ~redis_subscription();

  /// Waits through outages. Throws `unavailable` once the component has been disconnected.
  task<redis_message> next();

private:
  friend class redis;
  class channel;

  explicit redis_subscription(std::shared_ptr<channel> open) noexcept;

  /// `verb` is a literal.
  static task<redis_subscription> open(std::shared_ptr<backend::pool> pool, std::string_view verb,
                                       std::vector<std::string> names);

  std::shared_ptr<channel> channel_;
};

} // namespace troupe
