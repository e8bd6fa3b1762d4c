#pragma once

#include "troupe/codec/reader.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/secret.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace troupe::codec {

/// Fills `out` from `in`, recording faults there. A type reads itself if it has a member
/// `void read(const codec::reader&)`.
template <class T>
void decode(const reader& in, T& out);

/// Specialized, with a static `read(const reader&, T&)`, for a type that cannot be given a member.
template <class T>
struct foreign {};

template <class T>
concept read_as_foreign = requires { &foreign<T>::read; };

/// The names in a list of Describe's descriptors.
template <template <class...> class List, class... Descriptors>
constexpr auto names_in(List<Descriptors...> /*list*/) {
  return std::array<std::string_view, sizeof...(Descriptors)>{Descriptors::name...};
}

/// Fills the described members of `out` from a table whose keys are known to be right.
template <described_struct T>
void decode_members(const reader& in, T& out) {
  for_each_member(out, [&]<class Member>(std::string_view name, Member& member) {
    if (const auto given = in.member(name))
      decode(*given, member);
    else if (!in.is_whole())
      return;
    else if constexpr (is_a<Member, required>)
      in[name].fail("is required");
    else if constexpr (described_struct<Member>)
      decode_members(in[name], member); // It may have required members of its own.
  });
}

template <described_struct T>
void decode_struct(const reader& in, T& out) {
  static constexpr auto names = names_in(members_of<T>{});
  if (in.table(names))
    decode_members(in, out);
}

/// Records a fault for each number, size or duration among the members that is zero, but `spared`.
template <described_struct T>
void refuse_zeros(const reader& table, const T& limits, std::string_view spared = {}) {
  for_each_member(limits, [&]<class Member>(std::string_view name, const Member& limit) {
    using amount = decltype(std::optional{limit})::value_type;
    if constexpr (std::is_same_v<amount, std::size_t> || std::is_same_v<amount, byte_size> ||
                  std::is_same_v<amount, duration>)
      if (limit == amount{} && name != spared)
        table[name].fail("must be more than zero");
  });
}

template <described_enum T>
void decode_enum(const reader& in, T& out) {
  using enumerators = boost::describe::describe_enumerators<T>;
  static constexpr auto names = names_in(enumerators{});
  if (const auto position = in.choice(names))
    boost::mp11::mp_for_each<enumerators>([&](auto enumerator) {
      if (enumerator.name == names[*position])
        out = enumerator.value;
    });
}

template <class T>
void decode(const reader& in, T& out) {
  using limits = std::numeric_limits<std::conditional_t<std::is_arithmetic_v<T>, T, int>>;
  const auto store = [&out](const auto& value) {
    if (value)
      out = static_cast<T>(*value);
  };
  if constexpr (requires { out.read(in); }) {
    out.read(in);
  } else if constexpr (read_as_foreign<T>) {
    foreign<T>::read(in, out);
  } else if constexpr (std::is_same_v<T, bool>) {
    store(in.boolean());
  } else if constexpr (std::signed_integral<T>) {
    store(in.integer(limits::min(), limits::max()));
  } else if constexpr (std::unsigned_integral<T>) {
    store(in.natural(limits::max()));
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    store(in.real(limits::max()));
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (const auto text = in.text())
      out = std::string{*text};
  } else if constexpr (std::is_same_v<T, secret>) {
    if (const auto text = in.text())
      out = secret{std::string{*text}};
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    store(in.path());
  } else if constexpr (std::is_same_v<T, byte_size>) {
    store(in.size());
  } else if constexpr (is_a<T, std::chrono::duration>) {
    constexpr bool whole = std::is_integral_v<typename T::rep>;
    const auto span = in.span(whole ? std::chrono::ceil<duration>(T{1}) : duration{1});
    if (span && std::is_unsigned_v<typename T::rep> && span->count() < 0)
      in.fail("must not be negative");
    else if (span)
      out = std::chrono::duration_cast<T>(*span);
  } else if constexpr (std::is_same_v<T, blob>) {
    if (const auto bytes = in.bytes())
      out = blob_of(*bytes);
  } else if constexpr (calendar_time<T>) {
    if (const auto time = in.time(std::is_same_v<T, wall_time>))
      out = std::chrono::floor<typename T::duration>(*time);
  } else if constexpr (is_a<T, required>) {
    decode(in, *out);
  } else if constexpr (is_a<T, std::optional>) {
    if (in.is_null())
      out.reset();
    else
      decode(in, out ? *out : out.emplace());
  } else if constexpr (described_enum<T>) {
    decode_enum(in, out);
  } else if constexpr (described_struct<T>) {
    decode_struct(in, out);
  } else if constexpr (map<T>) {
    out.clear();
    in.each_entry(
        [&](std::string_view key, const reader& entry) { decode(entry, out[std::string{key}]); });
  } else if constexpr (list<T>) {
    out.clear();
    const auto count = in.count_items();
    // No more at once, since a short input can name many items that are each large and wrong.
    if constexpr (requires { out.reserve(count); })
      out.reserve(std::min<std::size_t>(count, 1024));
    for (std::size_t i = 0; i < count && in.wants_faults(); ++i) {
      typename T::value_type item{};
      decode(in.item(i), item);
      out.push_back(std::move(item));
    }
  } else {
    static_assert(false, "Troupe cannot read this type: describe it with "
                         "BOOST_DESCRIBE_STRUCT or BOOST_DESCRIBE_ENUM");
  }
}

} // namespace troupe::codec
