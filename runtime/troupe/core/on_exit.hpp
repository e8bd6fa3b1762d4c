#pragma once

#include <utility>

namespace troupe {

/// Calls a function at the end of a block, however that is left.
template <class F>
class on_exit {
public:
  explicit on_exit(F action) noexcept : action_(std::move(action)) {}
  on_exit(const on_exit&) = delete;
  on_exit& operator=(const on_exit&) = delete;
  ~on_exit() { action_(); }

private:
  F action_;
};

} // namespace troupe
