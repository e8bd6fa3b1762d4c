#pragma once

#include <boost/describe.hpp>
#include <boost/mp11/algorithm.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

/// Bytes that are not text.
using blob = std::vector<std::byte>;

/// A field that the input must give. Any other keeps its default when it is left out.
template <class T>
class required {
public:
  using value_type = T;

  required() = default;

  template <class U = T>
    requires std::is_convertible_v<U, T>
  required(U&& value) : value_(std::forward<U>(value)) {}

  operator const T&() const noexcept { return value_; }
  T& operator*() noexcept { return value_; }
  const T& operator*() const noexcept { return value_; }
  const T* operator->() const noexcept { return &value_; }

private:
  T value_{};
};

/// The kinds of type that config, JSON and SQL rows are mapped to.
namespace codec {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Ts>
inline constexpr bool is_a<Template<Ts...>, Template> = true;

template <class T>
concept described_struct = boost::describe::has_describe_members<T>::value;

template <class T>
concept described_enum = boost::describe::has_describe_enumerators<T>::value;

template <class T>
concept map =
    std::is_same_v<typename T::key_type, std::string> && requires { typename T::mapped_type; };

template <class T>
concept list = !std::is_convertible_v<T, std::string_view> &&
               requires(T& items) { items.push_back(std::declval<typename T::value_type>()); };

template <described_struct T>
using members_of = boost::describe::describe_members<T, boost::describe::mod_public |
                                                            boost::describe::mod_inherited>;

/// Calls `visit(name, member)` for each described member of `object`.
template <class T, class Visit>
void for_each_member(T& object, Visit&& visit) {
  boost::mp11::mp_for_each<members_of<std::remove_const_t<T>>>(
      [&](auto member) { visit(std::string_view{member.name}, object.*member.pointer); });
}

inline std::string_view bytes_of(const blob& bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline blob blob_of(std::string_view bytes) {
  const auto* first = reinterpret_cast<const std::byte*>(bytes.data());
  return {first, first + bytes.size()};
}

} // namespace codec

/// The name of an enumerator of a described enum; empty if it has none.
template <codec::described_enum Enum>
std::string_view name_of(Enum value) {
  return boost::describe::enum_to_string(value, "");
}

} // namespace troupe
