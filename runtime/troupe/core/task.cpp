#include "troupe/core/task.hpp"

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace troupe {

namespace asio = boost::asio;

task<> sleep(duration span) {
  return sleep_until(after(loop::here().now(), span));
}

task<> sleep_until(time_point when) {
  condition nothing;
  co_await nothing.wait(when);
}

task<bool> is_cancelled() {
  co_return (co_await asio::this_coro::cancellation_state).cancelled() !=
      asio::cancellation_type::none;
}

task<> shield(task<> work) {
  co_await asio::co_spawn(
      co_await asio::this_coro::executor, std::move(work),
      asio::bind_cancellation_slot(asio::cancellation_slot{}, asio::use_awaitable));
}

} // namespace troupe
