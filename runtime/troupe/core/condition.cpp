#include "troupe/core/condition.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/waiter.hpp"

namespace troupe {

namespace asio = boost::asio;

condition::waiter::waiter(condition& on, time_point deadline, const asio::cancellation_state& state,
                          on_cancel policy)
    : on_(on), deadline_(deadline), state_(state), policy_(policy),
      alarm_(loop::here(), [this] { wake(cause::expired); }) {}

bool condition::waiter::was_notified() const {
  if (outcome_ == cause::cancelled)
    throw cancelled{};
  return outcome_ == cause::notified;
}

void condition::waiter::begin(callback resume) {
  resume_ = std::move(resume);
  on_.waiters_.push_back(*this);
  alarm_.set(deadline_);
  if (policy_ == on_cancel::keep_waiting)
    return;
  // A task that is cancelled already suspends too, so that not even `catch (...)` in an endless
  // loop can starve the others.
  if (state_.cancelled() != asio::cancellation_type::none)
    wake(cause::cancelled);
  else if (auto slot = state_.slot(); slot.is_connected())
    slot.assign([this](asio::cancellation_type) { wake(cause::cancelled); });
}

void condition::waiter::wake(cause why) {
  if (!resume_)
    return;
  outcome_ = why;
  unlink();
  alarm_.cancel();
  std::exchange(resume_, {})();
}

task<bool> condition::wait(time_point deadline, on_cancel policy) {
  waiter self{*this, deadline, co_await asio::this_coro::cancellation_state, policy};
  co_await self.suspend();
  co_return self.was_notified();
}

void condition::notify() {
  while (!waiters_.empty())
    static_cast<waiter&>(waiters_.front()).wake(waiter::cause::notified);
}

} // namespace troupe
