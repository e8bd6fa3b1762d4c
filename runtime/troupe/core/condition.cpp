#include "troupe/core/condition.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/core/timer.hpp"

#include <boost/asio/deferred.hpp>
#include <boost/asio/post.hpp>

namespace troupe {

namespace asio = boost::asio;

class condition::waiter : public link {
public:
  enum class cause : std::uint8_t { notified, expired, cancelled };

  explicit waiter(loop& home) : alarm(home, [this] { wake(cause::expired); }) {}

  void wake(cause why) {
    if (!resume)
      return;
    outcome = why;
    unlink();
    alarm.cancel();
    std::exchange(resume, {})();
  }

  timer alarm;
  callback resume;
  cause outcome = cause::notified;
};

task<bool> condition::wait(time_point deadline, on_cancel policy) {
  using cause = waiter::cause;
  const auto state = co_await asio::this_coro::cancellation_state;
  waiter self{loop::here()};
  const auto suspend = [&](auto handler) {
    // Through the handler's executor, which restores its context.
    self.resume = [handler = std::move(handler)]() mutable { asio::post(std::move(handler)); };
    waiters_.push_back(self);
    self.alarm.set(deadline);
    if (policy == on_cancel::keep_waiting)
      return;
    // A task that is cancelled already suspends too, so that not even `catch (...)` in an endless
    // loop can starve the others.
    if (state.cancelled() != asio::cancellation_type::none)
      self.wake(cause::cancelled);
    else if (auto slot = state.slot(); slot.is_connected())
      slot.assign([&self](asio::cancellation_type) { self.wake(cause::cancelled); });
  };
  co_await asio::async_initiate<const asio::deferred_t&, void()>(suspend, asio::deferred);
  if (self.outcome == cause::cancelled)
    throw cancelled{};
  co_return self.outcome == cause::notified;
}

void condition::notify() {
  while (!waiters_.empty())
    static_cast<waiter&>(waiters_.front()).wake(waiter::cause::notified);
}

} // namespace troupe
