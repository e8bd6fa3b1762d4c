#pragma once

#include "troupe/core/function.hpp"
#include "troupe/core/loop.hpp"

#include <exception>
#include <string_view>

namespace troupe {

/// What the tasks and callbacks of one owner share: a loop, a name, and a place for failures.
class scope {
public:
  using reporter = unique_function<void(std::string_view what, const std::exception_ptr&)>;

  /// Call it on `home`.
  scope(loop& home, std::string_view owner, reporter report)
      : home_(home), owner_(home.intern(owner)), report_(std::move(report)) {}

  loop& home() const noexcept { return home_; }
  const char* owner() const noexcept { return owner_; }

  /// Logs and counts that `what` threw.
  void report(std::string_view what, const std::exception_ptr& failure) const {
    report_(what, failure);
  }

  /// From now on, callbacks are destroyed instead of called: what they refer to is going away.
  void close() noexcept { closed_ = true; }
  bool closed() const noexcept { return closed_; }

  /// Whether a task was abandoned here. If so, nothing that it can reach may be freed.
  bool has_abandoned() const noexcept { return has_abandoned_; }
  void note_abandoned() {
    has_abandoned_ = true;
    home_.taint();
  }

private:
  loop& home_;
  const char* owner_;
  reporter report_;
  bool closed_ = false;
  bool has_abandoned_ = false;
};

} // namespace troupe
