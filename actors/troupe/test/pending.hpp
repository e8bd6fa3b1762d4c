#pragma once

#include "troupe/core/function.hpp"

#include <memory>
#include <optional>
#include <stdexcept>

namespace troupe::test {

/// What has been begun on a stage, and ends as the stage runs. Copies share the value.
template <class T>
class pending {
public:
  pending() = default;

  /// Has `look` asked whenever the value is wanted, until it gives one.
  explicit pending(unique_function<std::optional<T>()> look) { state_->look = std::move(look); }

  bool is_done() const {
    if (!state_->value && state_->look)
      state_->value = state_->look();
    return state_->value.has_value();
  }

  /// Throws unless it is done.
  const T& value() const {
    if (!is_done())
      throw std::logic_error{"it is still pending; stage.await waits for it"};
    return *state_->value;
  }

  void finish(T value) const { state_->value.emplace(std::move(value)); }

private:
  struct state {
    std::optional<T> value;
    unique_function<std::optional<T>()> look;
  };

  std::shared_ptr<state> state_ = std::make_shared<state>();
};

} // namespace troupe::test
