#pragma once

#include "troupe/codec/byte_size.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/core/time.hpp"

#include <cstdint>
#include <filesystem>
#include <ranges>

namespace troupe::json {

/// Appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
void write_text(std::string& out, std::string_view text);

/// Append a JSON number; null for infinity and NaN.
void write_number(std::string& out, std::int64_t value);
void write_number(std::string& out, std::uint64_t value);
void write_number(std::string& out, double value);
void write_number(std::string& out, float value);

/// Appends `value` as JSON, in the form that `decode` reads. A `secret` is written as "***".
template <class T>
void write(std::string& out, const T& value) {
  bool first = true;
  const auto separate = [&] {
    if (!std::exchange(first, false))
      out += ',';
  };
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::signed_integral<T>) {
    write_number(out, std::int64_t{value});
  } else if constexpr (std::unsigned_integral<T>) {
    write_number(out, std::uint64_t{value});
  } else if constexpr (std::floating_point<T>) {
    write_number(out, value);
  } else if constexpr (codec::is_a<T, required>) {
    write(out, *value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    write_text(out, value);
  } else if constexpr (std::is_same_v<T, secret>) {
    write_text(out, secret::mask);
  } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
    write_text(out, value.native());
  } else if constexpr (std::is_same_v<T, byte_size>) {
    write_text(out, format_byte_size(value));
  } else if constexpr (codec::is_a<T, std::chrono::duration>) {
    write_text(out, format_duration(std::chrono::duration_cast<duration>(value)));
  } else if constexpr (calendar_time<T>) {
    write_text(out, format_time(std::chrono::floor<timestamp::duration>(value)));
  } else if constexpr (codec::is_a<T, std::optional>) {
    if (value)
      write(out, *value);
    else
      out += "null";
  } else if constexpr (codec::described_enum<T>) {
    write_text(out, name_of(value));
  } else if constexpr (codec::described_struct<T>) {
    out += '{';
    codec::for_each_member(value, [&](std::string_view name, const auto& member) {
      separate();
      out += '"';
      out += name;
      out += "\":";
      write(out, member);
    });
    out += '}';
  } else if constexpr (codec::map<T>) {
    out += '{';
    for (const auto& [key, entry] : value) {
      separate();
      write_text(out, key);
      out += ':';
      write(out, entry);
    }
    out += '}';
  } else if constexpr (std::ranges::range<T>) {
    out += '[';
    for (const std::ranges::range_value_t<T>& item : value) {
      separate();
      write(out, item);
    }
    out += ']';
  } else {
    static_assert(codec::unsupported<T>, "Troupe cannot write this type as JSON: describe it with "
                                         "BOOST_DESCRIBE_STRUCT or BOOST_DESCRIBE_ENUM");
  }
}

template <class T>
std::string encode(const T& value) {
  std::string out;
  write(out, value);
  return out;
}

} // namespace troupe::json
