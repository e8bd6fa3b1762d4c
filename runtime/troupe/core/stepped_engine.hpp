#pragma once

#include "troupe/core/loop_engine.hpp"

#include <deque>
#include <mutex>

namespace troupe {

/// Turns a loop one callback at a time, for a simulation. It opens no descriptor until the loop
/// watches a socket.
class stepped_engine final : public loop_engine {
public:
  using loop_engine::loop_engine;

  /// Whether something has been posted, or a timer is due.
  bool has_work() const;
  /// Runs one of those. As on a thread, the loop's own posts keep their order, as do those of
  /// others and the timers; `choice` picks among the three.
  void step(std::uint64_t choice);
  /// Serves the sockets that are ready, and Asio's own handlers. False if there were none.
  bool poll();

  void post_local(callback work) override;
  void post_remote(callback work, bool last) override;
  void end() override;

private:
  bool has_remote() const;
  callback take_remote();

  std::deque<callback> local_;
  /// A thread Block is a real thread, and posts too.
  mutable std::mutex mutex_;
  std::deque<callback> remote_;
  bool refusing_ = false;
};

} // namespace troupe
