#pragma once

#include "troupe/codec/decode.hpp"
#include "troupe/core/error.hpp"

namespace troupe::json {

inline constexpr std::size_t max_depth = 64;

/// Of an RPC payload, in any encoding. Each takes about 50 bytes while it is read.
inline constexpr std::size_t max_payload_values = 2'000'000;
[[noreturn]] void refuse_value_count();

/// Parses `text` and hands the value to `visit`. Throws `invalid`, naming line and column, if it
/// is not JSON.
void parse(std::string_view text, const unique_function<void(const codec::node&)>& visit,
           std::size_t max_values = SIZE_MAX);

using decoder = unique_function<void(const codec::reader&)>;

/// Parses `text` and has `decode` read it. Throws `invalid`, naming the fields at fault.
void read(std::string_view text, const decoder& decode, bool is_payload = false);

/// Has `decode` read a plain word, such as "42" or "5s". Throws `invalid`, naming `subject`.
void read_word(std::string_view subject, std::string_view word, const decoder& decode);

/// `text` with each byte that is not UTF-8 replaced, as it would be in JSON.
std::string as_utf8(std::string_view text);

/// The `T` that JSON `text` describes. Unknown fields are ignored, and missing ones keep their
/// defaults unless they are `required`. Throws `invalid`.
template <class T>
T decode(std::string_view text) {
  T value{};
  read(text, [&](const codec::reader& in) { codec::decode(in, value); });
  return value;
}

} // namespace troupe::json
