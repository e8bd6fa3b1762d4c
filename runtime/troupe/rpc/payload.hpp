#pragma once

#include "troupe/codec/decode.hpp"
#include "troupe/codec/json_writer.hpp"
#include "troupe/codec/msgpack.hpp"

namespace troupe::rpc {

/// The values are rpcx's. A frame may have any other.
enum class encoding : std::uint8_t { raw = 0, json = 1, msgpack = 3 };
BOOST_DESCRIBE_ENUM(encoding, raw, json, msgpack)

/// An argument or a reply as it travels, for a handler or a caller that does its own encoding.
struct payload {
  encoding format = encoding::raw;
  std::string bytes;
};

/// The argument or the reply of a method that has none.
using nothing = std::monostate;

namespace detail {

[[noreturn]] void refuse_encoding(encoding format);
void read_payload(encoding format, std::string_view bytes,
                  const unique_function<void(const codec::reader&)>& decode);

/// Appends to `out`, in its format.
template <class T>
void write(payload& out, const T& value) {
  constexpr bool is_text = std::is_convertible_v<const T&, std::string_view>;
  if constexpr (std::is_same_v<T, payload>) {
    out = value;
  } else if constexpr (std::is_same_v<T, nothing>) {
    if (out.format == encoding::json || out.format == encoding::msgpack)
      write(out, std::optional<bool>{});
  } else if (out.format == encoding::msgpack) {
    codec::encode(msgpack::format{out.bytes}, value);
  } else if (out.format == encoding::json) {
    json::write(out.bytes, value);
  } else if constexpr (is_text) {
    out.bytes += std::string_view{value};
  } else if constexpr (std::is_same_v<T, blob>) {
    out.bytes += codec::bytes_of(value);
  } else {
    refuse_encoding(out.format);
  }
}

/// Throws `invalid`. No bytes at all give a struct with its defaults.
template <class T>
T read(encoding format, std::string_view bytes) {
  if constexpr (std::is_same_v<T, payload>) {
    return {format, std::string{bytes}};
  } else if constexpr (std::is_same_v<T, nothing>) {
    return {};
  } else {
    if constexpr (std::is_same_v<T, std::string>)
      if (format == encoding::raw || bytes.empty())
        return T{bytes};
    if constexpr (std::is_same_v<T, blob>)
      if (format == encoding::raw || bytes.empty())
        return codec::blob_of(bytes);
    T value{};
    if (bytes.empty())
      read_payload(encoding::json, codec::described_struct<T> ? "{}" : "null",
                   [&](const codec::reader& in) { codec::decode(in, value); });
    else
      read_payload(format, bytes, [&](const codec::reader& in) { codec::decode(in, value); });
    return value;
  }
}

} // namespace detail
} // namespace troupe::rpc
