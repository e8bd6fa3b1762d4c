#pragma once

#include "troupe/codec/json_writer.hpp"

#include <algorithm>
#include <limits>
#include <typeindex>
#include <vector>

namespace troupe::codec {

/// Unlike `std::pair`, it asks nothing of a `T` that is still incomplete.
template <class T>
struct named {
  std::string name;
  T value;
};

/// The shape of a value in a config, with the value itself: what a schema or a listing is made
/// from.
struct outline {
  enum class form : std::uint8_t {
    any,
    boolean,
    integer,
    number,
    text,
    duration,
    size,
    choice,
    list,
    map,
    table
  };
  using member = named<outline>;

  form shape = form::any;
  /// A single value as JSON, with a secret masked. Empty if it is unknown.
  std::string json = {};
  std::vector<member> members = {};
  /// The shape of a list's or a map's entries: one, or none if that is unknown.
  std::vector<outline> entry = {};
  std::vector<std::string_view> choices = {};
  std::int64_t min = 0;
  std::uint64_t max = 0;
  /// A table that may be given as just the text of this member.
  std::string_view shorthand = {};
  bool required = false;
  bool absent = false;

  outline& operator[](std::string_view name);
  /// Appends a member, and returns it.
  outline& add(std::string_view name, outline value);
};

inline outline& outline::operator[](std::string_view name) {
  return std::ranges::find(members, name, &member::name)->value;
}

inline outline& outline::add(std::string_view name, outline value) {
  return members.emplace_back(std::string{name}, std::move(value)).value;
}

/// The structs that are being outlined, so that one that contains itself has an end.
using outline_path = std::vector<std::type_index>;

/// A type that reads itself is `any`, unless it is described or has a member `outline()`.
template <class T>
outline outline_of(const T& value, const outline_path& outer = {});

template <class T>
outline outline_of_absent(const outline_path& outer = {}) {
  auto made = !std::ranges::contains(outer, std::type_index{typeid(T)}) ? outline_of(T{}, outer)
                                                                        : outline{};
  made.absent = true;
  return made;
}

template <class T>
outline outline_of(const T& value, const outline_path& outer) {
  using form = outline::form;
  outline made;
  const auto single = [&](form shape, const auto& known) {
    made = {.shape = shape, .json = json::encode(known)};
  };
  if constexpr (requires { value.outline(); }) {
    made = value.outline();
  } else if constexpr (std::is_same_v<T, bool>) {
    single(form::boolean, value);
  } else if constexpr (std::integral<T>) {
    single(form::integer, value);
    made.min = std::numeric_limits<T>::min(); // NOLINT(bugprone-signed-char-misuse)
    made.max = std::numeric_limits<T>::max();
  } else if constexpr (std::floating_point<T>) {
    single(form::number, value);
  } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, secret> ||
                       std::is_same_v<T, std::filesystem::path> || std::is_same_v<T, blob> ||
                       calendar_time<T>) {
    single(form::text, value);
  } else if constexpr (std::is_same_v<T, byte_size>) {
    single(form::size, value);
  } else if constexpr (is_a<T, std::chrono::duration>) {
    single(form::duration, value);
  } else if constexpr (is_a<T, required>) {
    made = outline_of(*value, outer);
    made.required = true;
  } else if constexpr (is_a<T, std::optional>) {
    made = value ? outline_of(*value, outer) : outline_of_absent<typename T::value_type>(outer);
  } else if constexpr (described_enum<T>) {
    single(form::choice, value);
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<T>>(
        [&](auto each) { made.choices.emplace_back(each.name); });
  } else if constexpr (described_struct<T>) {
    made.shape = form::table;
    auto path = outer;
    path.emplace_back(typeid(T));
    for_each_member(value, [&](std::string_view name, const auto& member) {
      made.add(name, outline_of(member, path));
    });
  } else if constexpr (map<T>) {
    made = {.shape = form::map, .entry = {outline_of_absent<typename T::mapped_type>(outer)}};
    for (const auto& [key, each] : value)
      made.add(key, outline_of(each, outer));
  } else if constexpr (list<T>) {
    made = {.shape = form::list, .entry = {outline_of_absent<typename T::value_type>(outer)}};
    for (const typename T::value_type& each : value)
      made.add("", outline_of(each, outer));
  }
  return made;
}

} // namespace troupe::codec
