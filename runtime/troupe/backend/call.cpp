#include "troupe/backend/call.hpp"

#include "troupe/backend/failures.hpp"
#include "troupe/backend/lane.hpp"

namespace troupe::backend {

call::~call() {
  leave();
  // A caller that was cancelled just as its reservation was granted never took it.
  if (const auto untaken = reserved_.lock())
    reserved_by_->release(*untaken, nullptr);
}

task<> call::finished() {
  using enum condition::on_cancel;
  if (shielded && !ended_ && !is_sent()) {
    try {
      co_await changed_.wait(std::min(deadline_, request_context::current().deadline));
    } catch (const cancelled&) {
      if (!ended_ && !is_sent())
        throw;
    }
    shielded = is_sent();
    deadline_ = shielded ? deadline_ : time_point{};
  }
  if (!ended_)
    co_await changed_.wait(deadline_, shielded ? keep_waiting : raise);
  conclude();
}

task<bool> call::wait(time_point limit, condition::on_cancel policy) {
  return changed_.until([this] { return ended_; }, limit, policy);
}

void call::conclude() {
  if (!ended_) {
    const auto late = no_answer(lane_->meter().name(), is_sent() && !harmless);
    leave();
    end(std::make_exception_ptr(late));
  }
  if (failure_)
    std::rethrow_exception(failure_);
}

void call::end(std::exception_ptr failure) {
  sent_on_ = nullptr;
  leave();
  ended_ = true;
  failure_ = std::move(failure);
  if (reading_)
    reading_->end(failure_);
  changed_.notify();
}

void call::leave() noexcept {
  unlink();
  if (auto* owner = std::exchange(lane_, nullptr))
    owner->forget(*this, std::exchange(sent_on_, nullptr));
}

} // namespace troupe::backend
