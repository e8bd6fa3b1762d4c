#pragma once

#include "troupe/core/task.hpp"

#include <boost/intrusive/list.hpp>

namespace troupe {

/// Lets tasks wait until others on the same loop have changed something.
class condition {
public:
  enum class on_cancel : std::uint8_t { raise, keep_waiting };

  /// Waits for the next `notify`. False if `deadline` came first.
  task<bool> wait(time_point deadline = never, on_cancel policy = on_cancel::raise);

  /// Waits until `holds()`. False if `deadline` came first.
  template <class Predicate>
  task<bool> until(Predicate holds, time_point deadline = never,
                   on_cancel policy = on_cancel::raise) {
    while (!holds())
      if (!co_await wait(deadline, policy))
        co_return holds();
    co_return true;
  }

  /// Wakes all that wait. They resume later, never inside this call.
  void notify();

  /// See <troupe/core/waiter.hpp>.
  class waiter;

private:
  using hook =
      boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
  struct link : hook {};

  boost::intrusive::list<link, boost::intrusive::constant_time_size<false>> waiters_;
};

} // namespace troupe
