#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/core/timer.hpp"

#include <boost/asio/deferred.hpp>
#include <boost/asio/post.hpp>

namespace troupe {

/// One `condition::wait`, for a coroutine that is too hot to afford a frame for that.
///
///     condition::waiter wait{changed, deadline, co_await this_coro::cancellation_state};
///     co_await wait.suspend();
///     if (wait.was_notified()) ...
class condition::waiter : public link {
public:
  waiter(condition& on, time_point deadline, const boost::asio::cancellation_state& state,
         on_cancel policy = on_cancel::raise);

  auto suspend() {
    return boost::asio::async_initiate<const boost::asio::deferred_t&, void()>(
        [this](auto handler) {
          // Either way restores the handler's context; Asio's costs three copies of its executor.
          auto found = fiber::find(handler.get_executor());
          begin([owner = std::move(found), handler = std::move(handler)]() mutable {
            if (owner)
              fiber::post(std::move(owner), std::move(handler));
            else
              boost::asio::post(std::move(handler));
          });
        },
        boost::asio::deferred);
  }

  /// False if the deadline came first. Throws `cancelled`.
  bool was_notified() const;

private:
  friend condition;
  enum class cause : std::uint8_t { notified, expired, cancelled };

  void begin(callback resume);
  void wake(cause why);

  condition& on_;
  time_point deadline_;
  boost::asio::cancellation_state state_;
  on_cancel policy_;
  cause outcome_ = cause::notified;
  timer alarm_;
  callback resume_;
};

} // namespace troupe
