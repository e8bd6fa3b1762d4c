#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace troupe {

/// Specialized beside `task`.
template <class T>
inline constexpr bool is_task = false;

template <class Signature>
class unique_function;

/// Like `std::function`, but also holds callables that can only be moved. Small ones cost no
/// allocation.
template <class Result, class... Args>
class unique_function<Result(Args...)> {
public:
  unique_function() = default;

  template <class F>
    requires(!std::is_same_v<std::decay_t<F>, unique_function> &&
             std::is_invocable_r_v<Result, std::decay_t<F>&, Args...>)
  unique_function(F&& f) : operations_(&operations_for<std::decay_t<F>>) {
    using stored = std::decay_t<F>;
    static_assert(!std::is_void_v<Result> || !is_task<std::invoke_result_t<stored&, Args...>>,
                  "a coroutine would never run here; give a plain function, which may start a job");
    if constexpr (fits<stored>)
      new (storage_) stored(std::forward<F>(f));
    else
      new (storage_) stored*(new stored(std::forward<F>(f)));
  }

  unique_function(unique_function&& other) noexcept { take(other); }

  unique_function& operator=(unique_function&& other) noexcept {
    if (this != &other) {
      reset();
      take(other);
    }
    return *this;
  }

  ~unique_function() { reset(); }

  explicit operator bool() const noexcept { return operations_ != nullptr; }

  Result operator()(Args... args) const {
    return operations_->invoke(storage_, std::forward<Args>(args)...);
  }

private:
  static constexpr std::size_t capacity = 5 * sizeof(void*);

  template <class F>
  static constexpr bool fits = sizeof(F) <= capacity && alignof(F) <= alignof(void*) &&
                               std::is_nothrow_move_constructible_v<F>;

  struct operations {
    Result (*invoke)(void*, Args&&...);
    void (*relocate)(void* from, void* to) noexcept;
    void (*destroy)(void*) noexcept;
  };

  template <class F>
  static F& target(void* storage) noexcept {
    if constexpr (fits<F>)
      return *std::launder(static_cast<F*>(storage));
    else
      return **std::launder(static_cast<F**>(storage));
  }

  template <class F>
  static constexpr operations operations_for{[](void* storage, Args&&... args) -> Result {
                                               return static_cast<Result>(
                                                   target<F>(storage)(std::forward<Args>(args)...));
                                             },
                                             [](void* from, void* to) noexcept {
                                               if constexpr (fits<F>) {
                                                 new (to) F(std::move(target<F>(from)));
                                                 target<F>(from).~F();
                                               } else {
                                                 new (to) F*(&target<F>(from));
                                               }
                                             },
                                             [](void* storage) noexcept {
                                               if constexpr (fits<F>)
                                                 target<F>(storage).~F();
                                               else
                                                 delete &target<F>(storage);
                                             }};

  void take(unique_function& other) noexcept {
    operations_ = std::exchange(other.operations_, nullptr);
    if (operations_ != nullptr)
      operations_->relocate(other.storage_, storage_);
  }

  void reset() noexcept {
    if (const auto* operations = std::exchange(operations_, nullptr))
      operations->destroy(storage_);
  }

  const operations* operations_ = nullptr;
  alignas(void*) mutable std::byte storage_[capacity];
};

using callback = unique_function<void()>;

} // namespace troupe
