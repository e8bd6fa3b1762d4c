#pragma once

#include "troupe/codec/traits.hpp"
#include "troupe/core/secret.hpp"

#include <fmt/format.h>

#include <cstddef>
#include <ranges>
#include <span>

namespace troupe {

/// A command and its arguments, copied. Each argument is one word whatever bytes it has: text, a
/// number or a `blob`. A range of them, or of pairs, is a word for each.
class redis_command {
public:
  template <class... Args>
  redis_command(std::string_view name, const Args&... args) {
    add_word(name);
    (add(args), ...);
  }

  template <class T>
  redis_command& add(const T& value) {
    if constexpr (std::is_convertible_v<const T&, std::string_view>)
      add_word(value);
    else if constexpr (std::is_same_v<T, secret>)
      add_word(value.reveal());
    else if constexpr (std::is_arithmetic_v<T>)
      add_word(fmt::to_string(+value));
    else if constexpr (codec::is_a<T, std::pair>)
      add(value.first).add(value.second);
    else if constexpr (std::is_convertible_v<const T&, std::span<const std::byte>>)
      add_word({reinterpret_cast<const char*>(std::data(value)), std::size(value)});
    else if constexpr (std::ranges::range<T>)
      for (const auto& each : value)
        add(each);
    else
      static_assert(false, "a word of a Redis command is text, a number or a "
                           "troupe::blob; or give a range of those");
    return *this;
  }

  std::size_t size() const noexcept { return size_; }

  /// The words as the protocol has them, without their count.
  std::string_view encoded() const noexcept { return encoded_; }

  /// Takes the first word off what `encoded` has given.
  static std::string_view next_word(std::string_view& encoded) noexcept;

private:
  void add_word(std::string_view word);

  std::string encoded_;
  std::size_t size_ = 0;
};

} // namespace troupe
