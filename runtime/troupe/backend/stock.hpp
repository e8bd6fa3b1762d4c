#pragma once

#include "troupe/backend/connection.hpp"
#include "troupe/core/backoff.hpp"

#include <functional>
#include <mutex>

namespace troupe::backend {

using connection_ptr = std::shared_ptr<connection>;

/// The depth for a server that answers at once, however many calls wait on one connection.
inline constexpr std::size_t any_depth = std::size_t{1} << 20;

struct pool_options {
  /// The most connections, on all loops together.
  std::size_t size = 1;
  /// With this many calls on each of its connections, a loop asks for another.
  std::size_t depth = 1;
  /// How many calls a connection takes if no other can be had.
  std::size_t max_depth = 1;
  /// Any loop may call it.
  std::function<connection_ptr()> make;
};

/// What the lanes of one pool share: the idle connections, the count of all, the queue of lanes
/// that want one, and whether the server answers. Any thread may call it.
class stock {
public:
  struct offer {
    connection_ptr idle = nullptr;
    /// The lane is to open one, and to tell `opened` or `failed_to_open`.
    bool may_open = false;
    /// Calls that have no connection are to fail.
    bool refused = false;
  };

  stock(std::shared_ptr<backend::meter> meter, const component_config& config,
        pool_options options);

  const std::shared_ptr<backend::meter> meter;
  const pool_options options;
  const duration timeout;
  const std::size_t max_calls;

  /// Unless it gets one or is refused, the lane has been queued, and will be given a connection or
  /// woken. `urgent` ignores the delay after a failure.
  offer take(const std::shared_ptr<lane>& taker, bool wants_new, bool urgent);
  void put(connection_ptr idle);

  void opened();
  /// Returns whether that leaves no connection at all.
  bool failed_to_open(const std::optional<error>& cause);
  void lost();

  /// Takes a ping's verdict, and closes the connections that are of no more use.
  void judge(bool answers);
  void close();

  bool is_down() const noexcept { return down_.load(std::memory_order_relaxed); }
  bool is_closed() const noexcept { return closed_; }
  std::size_t waiting_lanes() const noexcept { return waiting_.load(std::memory_order_relaxed); }

private:
  struct idle_entry {
    connection_ptr kept;
    time_point since;
  };

  void wake_all();
  void count_closed(std::size_t count);

  metric_cell_ptr gauge_;
  std::mutex mutex_;
  /// The one that was used last is at the back.
  std::deque<idle_entry> idle_;
  std::deque<std::shared_ptr<lane>> queue_;
  std::size_t open_ = 0;
  std::size_t opening_ = 0;
  /// Why the last attempt to open one failed, if it did.
  std::optional<std::string> failure_;
  backoff delays_;
  time_point retry_at_;
  std::atomic<std::size_t> waiting_ = 0;
  std::atomic<bool> down_ = false;
  std::atomic<bool> closed_ = false;
};

} // namespace troupe::backend
