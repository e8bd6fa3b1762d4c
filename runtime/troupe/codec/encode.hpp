#pragma once

#include "troupe/codec/byte_size.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/core/time.hpp"

#include <cstdint>
#include <filesystem>
#include <ranges>

namespace troupe::codec {

/// Apart from `encode`, so that it is one error however many formats there are.
template <class T>
void refuse_to_write() {
  static_assert(false, "Troupe cannot write this type: describe it with "
                       "BOOST_DESCRIBE_STRUCT or BOOST_DESCRIBE_ENUM");
}

/// Writes `value` in a format such as `json::format`. A `secret` is written as "***".
template <class Format, class T>
void encode(Format&& out, const T& value) {
  bool first = true;
  const auto separate = [&] {
    if (!std::exchange(first, false))
      out.separate();
  };
  if constexpr (std::is_same_v<T, bool>) {
    out.boolean(value);
  } else if constexpr (std::signed_integral<T>) {
    out.number(std::int64_t{value});
  } else if constexpr (std::unsigned_integral<T>) {
    out.number(std::uint64_t{value});
  } else if constexpr (std::floating_point<T>) {
    out.number(value);
  } else if constexpr (is_a<T, required>) {
    encode(out, *value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    out.text(value);
  } else if constexpr (std::is_same_v<T, secret>) {
    out.text(secret::mask);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    out.text(value.native());
  } else if constexpr (std::is_same_v<T, byte_size>) {
    out.text(format_byte_size(value));
  } else if constexpr (std::is_same_v<T, blob>) {
    out.bytes(bytes_of(value));
  } else if constexpr (is_a<T, std::chrono::duration>) {
    out.text(format_duration(std::chrono::duration_cast<duration>(value)));
  } else if constexpr (calendar_time<T>) {
    out.time(std::chrono::floor<timestamp::duration>(value));
  } else if constexpr (is_a<T, std::optional>) {
    if (value)
      encode(out, *value);
    else
      out.null();
  } else if constexpr (described_enum<T>) {
    out.text(name_of(value));
  } else if constexpr (described_struct<T>) {
    out.begin_table(boost::mp11::mp_size<members_of<T>>::value);
    for_each_member(value, [&](std::string_view name, const auto& member) {
      separate();
      out.member(name);
      encode(out, member);
    });
    out.end_table();
  } else if constexpr (map<T>) {
    out.begin_table(value.size());
    for (const auto& [key, entry] : value) {
      separate();
      out.key(key);
      encode(out, entry);
    }
    out.end_table();
  } else if constexpr (std::ranges::range<T>) {
    out.begin_list(static_cast<std::size_t>(std::ranges::distance(value)));
    for (const std::ranges::range_value_t<T>& item : value) {
      separate();
      encode(out, item);
    }
    out.end_list();
  } else {
    refuse_to_write<T>();
  }
}

} // namespace troupe::codec
