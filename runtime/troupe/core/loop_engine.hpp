#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/timer.hpp"

#include <boost/asio/io_context.hpp>

#include <unordered_set>

namespace troupe {

/// What turns a loop. The loop's platform makes it, and is the one to drive it.
class loop_engine {
public:
  loop_engine(loop& self, loop::stray_handler on_stray)
      : timers([this](time_point when) { wake_at(when); }), self_(self),
        on_stray_(std::move(on_stray)) {}
  virtual ~loop_engine() = default;

  virtual void post_local(callback work) = 0;
  /// From any thread. After the `last`, work is refused.
  virtual void post_remote(callback work, bool last) = 0;

  /// On the loop: nothing further runs.
  virtual void end() = 0;

  bool is_closed() const noexcept { return ended_ || self_.is_halted(); }

  // What handlers refer to comes before the `io_context`, which destroys those that are left.
  std::unordered_set<std::string> interned;
  timer_queue timers;
  io_poller poller;
  boost::asio::io_context io{1};

protected:
  /// A timer has been set that is now the first.
  virtual void wake_at(time_point /*when*/) {}

  /// Makes the loop the current one for as long as it lives.
  class turning {
  public:
    explicit turning(loop& home) noexcept : outer_(std::exchange(loop::current_, &home)) {}
    turning(const turning&) = delete;
    turning& operator=(const turning&) = delete;
    ~turning() { loop::current_ = outer_; }

  private:
    loop* outer_;
  };

  /// False if `work` has thrown.
  template <class Work>
  bool contain(Work&& work) {
    try {
      work();
      return true;
    } catch (...) {
      on_stray_(std::current_exception());
      return false;
    }
  }

  /// Calls the watches that `poller` has collected.
  void dispatch_sockets(time_point now) {
    while (!contain([&] { poller.dispatch(self_, now); })) {
    }
  }

  loop& self_;
  bool ended_ = false;

private:
  loop::stray_handler on_stray_;
};

} // namespace troupe
