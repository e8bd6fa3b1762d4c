#pragma once

#include "troupe/core/component.hpp"

#include <atomic>
#include <memory>

namespace troupe {

namespace detail {

/// A component's object, from its first holder to its last.
struct component_link {
  std::shared_ptr<component> object;
  /// False while an optional component is disconnected.
  std::atomic<bool> usable = false;
};

/// One instance's hold on one component.
struct component_hold {
  std::string name;
  std::shared_ptr<component_link> link;
  std::atomic<bool> released = false;

  bool is_usable() const noexcept { return !released && link->usable; }
};

/// Throws why `hold`, which may be null, cannot be used.
[[noreturn]] void refuse_use(const component_hold* hold);

} // namespace detail

/// A unit's way to a component. The unit holds the component until it stops, however many copies
/// of the handle there are.
template <class T>
class handle {
public:
  /// An empty one, as `env::find` gives for a component that is not configured.
  handle() = default;
  handle(std::shared_ptr<const detail::component_hold> hold, T& object) noexcept
      : hold_(std::move(hold)), object_(&object) {}

  explicit operator bool() const noexcept { return hold_ != nullptr; }

  /// Whether `->` would work right now.
  bool connected() const noexcept { return hold_ && hold_->is_usable(); }

  /// Throws `unavailable` once the unit has released it, or while an optional one is disconnected.
  T* operator->() const {
    if (!connected())
      detail::refuse_use(hold_.get());
    return object_;
  }

  T& operator*() const { return *operator->(); }

private:
  std::shared_ptr<const detail::component_hold> hold_;
  T* object_ = nullptr;
};

} // namespace troupe
