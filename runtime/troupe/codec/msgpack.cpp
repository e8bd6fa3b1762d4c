// Debian's libmpack writes -129 as 127, and its msgpack-c cannot be installed beside Boost 1.81.

#include "troupe/codec/msgpack.hpp"

#include "troupe/codec/json_parser.hpp"
#include "troupe/codec/node_builder.hpp"

#include <bit>

namespace troupe::msgpack {
namespace {

/// The first byte of each family. Its other members follow, each twice as wide as the last.
enum marker : std::uint8_t {
  small_map = 0x80,
  small_array = 0x90,
  small_text = 0xa0,
  nil = 0xc0,
  no = 0xc2,
  yes = 0xc3,
  bytes8 = 0xc4,
  extension8 = 0xc7,
  float32 = 0xca,
  float64 = 0xcb,
  unsigned8 = 0xcc,
  signed8 = 0xd0,
  fixed_extension1 = 0xd4,
  text8 = 0xd9,
  array16 = 0xdc,
  map16 = 0xde,
  small_negative = 0xe0,
};
constexpr std::uint8_t time_extension = 0xff;

void put_big_endian(std::string& out, std::uint64_t value, unsigned width) {
  while (width-- > 0)
    out += static_cast<char>(value >> (8 * width));
}

/// Writes `value` with the narrowest member of a family that has room for `bits`.
void put(std::string& out, unsigned first, unsigned width, std::uint64_t value, unsigned bits) {
  for (; 8 * width < bits; width *= 2)
    ++first;
  out += static_cast<char>(first);
  put_big_endian(out, value, width);
}

/// A size below `small_limit` is added to `small` instead.
void put_size(std::string& out, std::size_t size, marker first, unsigned width, marker small,
              std::size_t small_limit) {
  if (size > UINT32_MAX)
    throw invalid("a value is too large for MessagePack");
  if (size < small_limit)
    out += static_cast<char>(small + size);
  else
    put(out, first, width, size, std::bit_width(size));
}

/// Builds the tree that `codec::reader` reads. Bytes and times become text there.
class tree_builder {
public:
  explicit tree_builder(std::string_view bytes) : rest_(bytes) {}

  const codec::node& read_all() {
    read_value(0);
    if (!rest_.empty())
      refuse("more follows its value");
    return nodes_.root();
  }

private:
  [[noreturn]] static void refuse(const std::string& why) {
    throw invalid("invalid MessagePack: " + why);
  }

  std::string_view take(std::size_t size) {
    if (size > rest_.size())
      refuse("it is cut short");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  std::uint64_t number(unsigned width) {
    std::uint64_t value = 0;
    for (const char each : take(width))
      value = value << 8 | static_cast<unsigned char>(each);
    return value;
  }

  /// The number that follows `mark`, if that is among the `count` members of a family.
  std::optional<std::uint64_t> number_in(unsigned mark, marker first, unsigned count,
                                         unsigned width = 1) {
    return mark - first < count ? std::optional{number(width << (mark - first))} : std::nullopt;
  }

  std::optional<std::uint64_t> natural(unsigned mark) {
    return mark < small_map ? mark : number_in(mark, unsigned8, 4);
  }

  std::optional<std::int64_t> integer(unsigned mark) {
    if (mark >= small_negative)
      return static_cast<std::int64_t>(mark) - 256;
    const auto bits = number_in(mark, signed8, 4);
    const auto unused = bits ? 64 - (8U << (mark - signed8)) : 0;
    return bits ? std::optional{static_cast<std::int64_t>(*bits << unused) >> unused}
                : std::nullopt;
  }

  std::optional<std::string_view> text(unsigned mark) {
    auto size = mark - small_text < 32 ? mark - small_text : number_in(mark, text8, 3);
    size = size ? size : number_in(mark, bytes8, 3);
    return size ? std::optional{take(*size)} : std::nullopt;
  }

  void read_value(std::size_t depth) {
    const auto mark = static_cast<unsigned>(number(1));
    if (const auto bytes = text(mark))
      nodes_.add(*bytes);
    else if (const auto whole = natural(mark))
      nodes_.add(*whole);
    else if (const auto negative = integer(mark))
      nodes_.add(*negative);
    else if (mark == nil)
      nodes_.add(nullptr);
    else if (mark == no || mark == yes)
      nodes_.add(mark == yes);
    else if (mark == float32)
      nodes_.add<double>(std::bit_cast<float>(static_cast<std::uint32_t>(number(4))));
    else if (mark == float64)
      nodes_.add(std::bit_cast<double>(number(8)));
    else if (const auto pairs =
                 mark - small_map < 16 ? mark - small_map : number_in(mark, map16, 2, 2))
      read_items(*pairs, true, depth);
    else if (const auto items =
                 mark - small_array < 16 ? mark - small_array : number_in(mark, array16, 2, 2))
      read_items(*items, false, depth);
    else if (const auto size = mark - fixed_extension1 < 5 ? 1U << (mark - fixed_extension1)
                                                           : number_in(mark, extension8, 3))
      nodes_.add_copy(format_time(read_time(*size)));
    else
      refuse("it is malformed");
  }

  void read_items(std::size_t count, bool have_keys, std::size_t depth) {
    if (depth >= json::max_depth)
      refuse("it is nested deeper than " + std::to_string(json::max_depth) + " levels");
    if (count > rest_.size())
      refuse("it is cut short");
    announced_ += count;
    if (announced_ >= json::max_payload_values)
      json::refuse_value_count();
    for (auto left = count; left > 0; --left) {
      if (have_keys)
        read_key();
      read_value(depth + 1);
    }
    if (have_keys)
      nodes_.add_table(count);
    else
      nodes_.add_list(count);
  }

  void read_key() {
    const auto mark = static_cast<unsigned>(number(1));
    if (const auto name = text(mark))
      nodes_.add(*name);
    else if (const auto whole = natural(mark))
      nodes_.add_copy(std::to_string(*whole));
    else if (const auto negative = integer(mark))
      nodes_.add_copy(std::to_string(*negative));
    else
      refuse("a key is neither text nor an integer");
  }

  timestamp read_time(std::size_t size) {
    if (number(1) != time_extension || (size != 4 && size != 8 && size != 12))
      refuse("it has an extension other than a timestamp");
    auto nanoseconds = size == 12 ? number(4) : 0;
    auto count = number(size == 4 ? 4 : 8);
    if (size == 8)
      nanoseconds = std::exchange(count, count & ((std::uint64_t{1} << 34) - 1)) >> 34;
    const auto seconds = static_cast<std::int64_t>(count);
    if (constexpr std::int64_t bound = 300'000'000'000; seconds < -bound || seconds > bound)
      refuse("a timestamp is out of range");
    return timestamp{std::chrono::microseconds{seconds * 1'000'000 +
                                               static_cast<std::int64_t>(nanoseconds / 1000)}};
  }

  std::string_view rest_;
  std::size_t announced_ = 0;
  codec::node_builder nodes_;
};

} // namespace

void format::null() const {
  out += static_cast<char>(nil);
}

void format::boolean(bool value) const {
  out += static_cast<char>(value ? yes : no);
}

void format::number(std::int64_t value) const {
  const auto bits = static_cast<std::uint64_t>(value);
  if (value >= 0)
    number(bits);
  else if (value >= -32)
    out += static_cast<char>(value);
  else
    put(out, signed8, 1, bits, std::bit_width(~bits) + 1);
}

void format::number(std::uint64_t value) const {
  if (value < small_map)
    out += static_cast<char>(value);
  else
    put(out, unsigned8, 1, value, std::bit_width(value));
}

void format::number(double value) const {
  put(out, float64, 8, std::bit_cast<std::uint64_t>(value), 0);
}

void format::number(float value) const {
  put(out, float32, 4, std::bit_cast<std::uint32_t>(value), 0);
}

void format::text(std::string_view value) const {
  put_size(out, value.size(), text8, 1, small_text, 32);
  out += value;
}

void format::bytes(std::string_view value) const {
  put_size(out, value.size(), bytes8, 1, nil, 0);
  out += value;
}

void format::time(timestamp value) const {
  const auto whole = std::chrono::floor<std::chrono::seconds>(value);
  put(out, extension8, 1, 12, 0);
  put(out, time_extension, 4, static_cast<std::uint64_t>((value - whole).count() * 1000), 0);
  put_big_endian(out, static_cast<std::uint64_t>(whole.time_since_epoch().count()), 8);
}

void format::begin_list(std::size_t size) const {
  put_size(out, size, array16, 2, small_array, 16);
}

void format::begin_table(std::size_t size) const {
  put_size(out, size, map16, 2, small_map, 16);
}

void read(std::string_view bytes, const unique_function<void(const codec::reader&)>& decode) {
  tree_builder tree{bytes};
  codec::reading state;
  state.from_go = state.has_raw_bytes = true;
  decode({tree.read_all(), state});
  state.throw_faults("the value");
}

} // namespace troupe::msgpack
