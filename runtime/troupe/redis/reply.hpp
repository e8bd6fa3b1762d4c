#pragma once

#include "troupe/codec/traits.hpp"

#include <stdexcept>
#include <variant>
#include <vector>

namespace troupe {

/// What Redis refused, in its words; or a reply of another type than was asked for.
class redis_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Nil, an integer, text (which is any bytes), or a list of replies. Asking it for what it is not
/// throws `redis_error`.
class redis_reply {
public:
  using list = std::vector<redis_reply>;

  /// An error. Only an item of a list can be one, since a call throws its own.
  struct refusal {
    std::string text;
  };

  using content = std::variant<std::monostate, std::int64_t, std::string, list, refusal>;

  redis_reply() = default;
  explicit redis_reply(content value) : value_(std::move(value)) {}

  bool is_nil() const noexcept { return value_.index() == 0; }
  const content& value() const noexcept { return value_; }

  /// Each also takes text that spells such a number, which is how Redis keeps numbers.
  std::int64_t integer() const;
  double real() const;

  const std::string& text() const&;
  std::string text() &&;
  const list& items() const&;
  list items() &&;

  /// As a `bool`, `std::int64_t`, `double` or `std::string`; a `std::optional` of one for nil; a
  /// `std::vector` of those; or a `std::map` from text, for a list of names and values.
  template <class T>
  T as() && {
    if constexpr (std::is_same_v<T, redis_reply>) {
      return std::move(*this);
    } else if constexpr (codec::is_a<T, std::optional>) {
      return is_nil() ? T{} : T{std::move(*this).as<typename T::value_type>()};
    } else if constexpr (std::is_same_v<T, bool>) {
      return is_true();
    } else if constexpr (std::is_same_v<T, std::int64_t>) {
      return integer();
    } else if constexpr (std::is_same_v<T, double>) {
      return real();
    } else if constexpr (std::is_same_v<T, std::string>) {
      return std::move(*this).text();
    } else if constexpr (codec::map<T>) {
      T made;
      auto all = std::move(*this).pairs();
      for (std::size_t i = 0; i < all.size(); i += 2)
        made.emplace(std::move(all[i]).text(), std::move(all[i + 1]).as<typename T::mapped_type>());
      return made;
    } else {
      static_assert(codec::list<T>, "a Redis reply is read as a bool, std::int64_t, double or "
                                    "std::string, or an optional, vector or map of those");
      T made;
      for (auto& each : std::move(*this).items())
        made.push_back(std::move(each).template as<typename T::value_type>());
      return made;
    }
  }

private:
  /// "OK" or a number other than zero; nil is false.
  bool is_true() const;
  list pairs() &&;
  [[noreturn]] void mismatch(std::string_view wanted) const;

  content value_;
};

} // namespace troupe
