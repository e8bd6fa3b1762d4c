#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"

namespace troupe {

/// Carries one value from any thread to a task on the loop that made it. Copies share the value, so
/// the task may stop waiting at any time.
template <class T>
class handoff {
public:
  void give(T value) const {
    state_->home->post([to = state_, value = std::move(value)]() mutable {
      to->value.emplace(std::move(value));
      to->changed.notify();
    });
  }

  /// Empty if `deadline` came first.
  task<std::optional<T>> take(time_point deadline = never,
                              condition::on_cancel policy = condition::on_cancel::raise) const {
    if (!state_->value)
      co_await state_->changed.wait(deadline, policy);
    co_return std::move(state_->value);
  }

private:
  struct state {
    std::shared_ptr<loop> home = loop::here().shared_from_this();
    condition changed;
    std::optional<T> value;
  };

  std::shared_ptr<state> state_ = std::make_shared<state>();
};

} // namespace troupe
