#pragma once

#include "troupe/core/error.hpp"

#include <type_traits>
#include <variant>

namespace troupe {

/// A value or an `error`, for failures too common to throw. `result<>` carries no value.
template <class T = std::monostate>
class [[nodiscard]] result {
public:
  using value_type = T;

  result() = default;
  result(troupe::error failure) : content_(std::in_place_index<1>, std::move(failure)) {}

  template <class U = T>
    requires std::is_convertible_v<U, T>
  result(U&& value) : content_(std::in_place_index<0>, std::forward<U>(value)) {}

  explicit operator bool() const noexcept { return content_.index() == 0; }

  /// Throws the error, if there is one.
  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T value() && { return std::move(checked(*this)); }

  const troupe::error& error() const { return std::get<1>(content_); }

private:
  static auto& checked(auto& self) {
    if (!self)
      throw troupe::error{self.error()};
    return std::get<0>(self.content_);
  }

  std::variant<T, troupe::error> content_;
};

template <class T>
inline constexpr bool is_result = false;
template <class T>
inline constexpr bool is_result<result<T>> = true;

} // namespace troupe
