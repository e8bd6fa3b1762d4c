#include "troupe/codec/msgpack.hpp"

#include "troupe/codec/json_parser.hpp"

#include <boost/endian/conversion.hpp>
#include <boost/json/monotonic_resource.hpp>
#include <boost/json/value_stack.hpp>

#include <bit>

extern "C" {
#include <mpack.h>
}
#undef bool // The header takes C++ for C89.

namespace troupe::msgpack {
namespace {

constexpr int time_extension = 0xff;

void put(std::string& out, const mpack_token_t& token) {
  char bytes[MPACK_MAX_TOKEN_LEN];
  char* end = bytes;
  std::size_t room = sizeof bytes;
  mpack_tokbuf_t state{};
  mpack_write(&state, &end, &room, &token);
  out.append(bytes, end);
}

mpack_uint32_t length_of(std::size_t size) {
  if (size > UINT32_MAX)
    throw invalid("a value is too large for MessagePack");
  return static_cast<mpack_uint32_t>(size);
}

/// With its width kept, since Go refuses to read a wider one into a float32.
mpack_token_t float_token(std::uint64_t bits, mpack_uint32_t width) {
  mpack_token_t token{.type = MPACK_TOKEN_FLOAT, .length = width, .data = {}};
  token.data.value = {static_cast<mpack_uint32_t>(bits), static_cast<mpack_uint32_t>(bits >> 32)};
  return token;
}

/// Builds the tree that `codec::reader` reads. Bytes and times become text there.
class tree_builder {
public:
  tree_builder(std::string_view bytes, boost::json::value_stack& values)
      : rest_(bytes), values_(values) {}

  void read_all() {
    read_value(0);
    if (!rest_.empty())
      refuse("more follows its value");
  }

private:
  [[noreturn]] static void refuse(const std::string& why) {
    throw invalid("invalid MessagePack: " + why);
  }

  mpack_token_t next() {
    mpack_tokbuf_t state{};
    mpack_token_t token;
    const char* at = rest_.data();
    std::size_t left = rest_.size();
    if (left == 0 || mpack_read(&state, &at, &left, &token) != MPACK_OK)
      refuse("it is malformed or cut short");
    rest_ = {at, left};
    return token;
  }

  std::string_view take(const mpack_token_t& token) {
    if (token.length > rest_.size())
      refuse("it is cut short");
    return std::exchange(rest_, rest_.substr(token.length)).substr(0, token.length);
  }

  void read_value(std::size_t depth) {
    const auto token = next();
    const bool is_table = token.type == MPACK_TOKEN_MAP;
    switch (token.type) {
    case MPACK_TOKEN_NIL:
      return values_.push_null();
    case MPACK_TOKEN_BOOLEAN:
      return values_.push_bool(token.data.value.lo != 0);
    case MPACK_TOKEN_UINT:
      return values_.push_uint64(mpack_unpack_uint(token));
    case MPACK_TOKEN_SINT:
      return values_.push_int64(signed_value(token));
    case MPACK_TOKEN_FLOAT:
      return values_.push_double(mpack_unpack_float_fast(token));
    case MPACK_TOKEN_STR:
    case MPACK_TOKEN_BIN:
      return values_.push_string(take(token));
    case MPACK_TOKEN_EXT:
      return values_.push_string(format_time(read_time(token)));
    default:
      if (depth >= json::max_depth)
        refuse("it is nested deeper than " + std::to_string(json::max_depth) + " levels");
      for (auto left = token.length; left > 0; --left) {
        if (is_table)
          read_key();
        read_value(depth + 1);
      }
      return is_table ? values_.push_object(token.length) : values_.push_array(token.length);
    }
  }

  /// The library's own function overflows at the lowest value.
  static std::int64_t signed_value(const mpack_token_t& token) {
    const auto unused = 64 - 8 * token.length;
    return static_cast<std::int64_t>(mpack_unpack_uint(token) << unused) >> unused;
  }

  void read_key() {
    const auto token = next();
    if (token.type == MPACK_TOKEN_STR || token.type == MPACK_TOKEN_BIN)
      values_.push_key(take(token));
    else if (token.type == MPACK_TOKEN_UINT)
      values_.push_key(std::to_string(mpack_unpack_uint(token)));
    else if (token.type == MPACK_TOKEN_SINT)
      values_.push_key(std::to_string(signed_value(token)));
    else
      refuse("a key is neither text nor an integer");
  }

  timestamp read_time(const mpack_token_t& token) {
    const auto size = token.length;
    if ((token.data.ext_type & 0xff) != time_extension || (size != 4 && size != 8 && size != 12))
      refuse("it has an extension other than a timestamp");
    const auto* bytes = reinterpret_cast<const unsigned char*>(take(token).data());
    std::int64_t seconds = boost::endian::load_big_u32(bytes);
    std::int64_t nanoseconds = 0;
    if (size == 8) {
      nanoseconds = static_cast<std::int64_t>(boost::endian::load_big_u64(bytes) >> 34);
      seconds = boost::endian::load_big_s64(bytes) & ((std::int64_t{1} << 34) - 1);
    } else if (size == 12) {
      nanoseconds = std::exchange(seconds, boost::endian::load_big_s64(bytes + 4));
    }
    if (constexpr std::int64_t bound = 300'000'000'000; seconds < -bound || seconds > bound)
      refuse("a timestamp is out of range");
    return timestamp{std::chrono::microseconds{seconds * 1'000'000 + nanoseconds / 1000}};
  }

  std::string_view rest_;
  boost::json::value_stack& values_;
};

} // namespace

void format::null() const {
  put(out, mpack_pack_nil());
}

void format::boolean(bool value) const {
  put(out, mpack_pack_boolean(value ? 1 : 0));
}

void format::number(std::int64_t value) const {
  put(out, mpack_pack_sint(value));
}

void format::number(std::uint64_t value) const {
  put(out, mpack_pack_uint(value));
}

void format::number(double value) const {
  put(out, float_token(std::bit_cast<std::uint64_t>(value), 8));
}

void format::number(float value) const {
  put(out, float_token(std::bit_cast<std::uint32_t>(value), 4));
}

void format::text(std::string_view value) const {
  put(out, mpack_pack_str(length_of(value.size())));
  out += value;
}

void format::bytes(std::string_view value) const {
  put(out, mpack_pack_bin(length_of(value.size())));
  out += value;
}

void format::time(timestamp value) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(value);
  unsigned char bytes[12];
  boost::endian::store_big_u32(bytes, static_cast<std::uint32_t>((value - whole).count() * 1000));
  boost::endian::store_big_s64(bytes + 4, whole.time_since_epoch().count());
  out.append("\xc7\x0c\xff").append(std::begin(bytes), std::end(bytes));
}

void format::begin_list(std::size_t size) const {
  put(out, mpack_pack_array(length_of(size)));
}

void format::begin_table(std::size_t size) const {
  put(out, mpack_pack_map(length_of(size)));
}

void read(std::string_view bytes, const unique_function<void(const codec::reader&)>& decode) {
  alignas(boost::json::value) unsigned char value_space[2048];
  alignas(boost::json::value) unsigned char stack_space[1024];
  boost::json::monotonic_resource memory{value_space};
  boost::json::value_stack values{{}, stack_space, sizeof stack_space};
  values.reset(&memory);
  tree_builder{bytes, values}.read_all();
  codec::reading state;
  state.from_go = state.has_raw_bytes = true;
  decode({values.release(), state});
  state.throw_faults("the value");
}

} // namespace troupe::msgpack
