#include "troupe/rpc/frame.hpp"

#include "troupe/core/text.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

namespace troupe::rpc {
namespace {

namespace endian = boost::endian;

constexpr unsigned char magic = 0x08;
constexpr std::size_t length_size = 4;

enum flag : std::uint8_t {
  response_flag = 0x80,
  heartbeat_flag = 0x40,
  oneway_flag = 0x20,
  compression_mask = 0x1c,
  gzip_flag = 0x04,
  status_mask = 0x03,
  error_flag = 0x01,
};

const unsigned char* octets(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// Takes a length and that many bytes off `rest`.
std::optional<std::string_view> take_part(std::string_view& rest) noexcept {
  if (rest.size() < length_size)
    return std::nullopt;
  const std::size_t size = endian::load_big_u32(octets(rest));
  if (size > rest.size() - length_size)
    return std::nullopt;
  const std::string_view part{rest.data() + length_size, size};
  rest.remove_prefix(length_size + size);
  return part;
}

unsigned char* put_part(unsigned char* out, std::string_view part) {
  endian::store_big_u32(out, static_cast<std::uint32_t>(part.size()));
  return std::copy_n(octets(part), part.size(), out + length_size);
}

} // namespace

std::optional<frame> frame::parse(std::string_view input, std::size_t max_size) {
  const auto* header = octets(input);
  if (!input.empty() && header[0] != magic)
    throw invalid("it is not the rpcx protocol");
  if (input.size() < header_size)
    return std::nullopt;
  const std::size_t length = endian::load_big_u32(header + 12);
  if (header_size + length > max_size)
    throw invalid("a frame is larger than " + format_byte_size({max_size}));
  if (input.size() < header_size + length)
    return std::nullopt;

  const unsigned flags = header[2];
  auto rest = input.substr(header_size, length);
  const auto service = take_part(rest);
  const auto method = take_part(rest);
  const auto metadata = take_part(rest);
  // Like Go, this takes all the rest for the body, whatever its own length says.
  bool is_sound = service && method && metadata && rest.size() >= length_size;
  for (auto pairs = metadata.value_or(""); is_sound && !pairs.empty();)
    is_sound = take_part(pairs) && take_part(pairs); // NOLINT(misc-redundant-expression)
  if (!is_sound)
    throw invalid("a frame is malformed");
  if ((flags & compression_mask) > gzip_flag)
    throw invalid("a frame has a compression other than gzip");
  return frame{.version = header[1],
               .is_response = (flags & response_flag) != 0,
               .is_heartbeat = (flags & heartbeat_flag) != 0,
               .is_oneway = (flags & oneway_flag) != 0,
               .is_gzipped = (flags & compression_mask) == gzip_flag,
               .is_error = (flags & status_mask) != 0,
               .format = static_cast<encoding>(header[3] >> 4),
               .sequence = endian::load_big_u64(header + 4),
               .service = *service,
               .method = *method,
               .metadata = *metadata,
               .body = rest.substr(length_size)};
}

std::size_t frame::size() const noexcept {
  return header_size + 4 * length_size + service.size() + method.size() + metadata.size() +
         body.size();
}

void frame::write(net::buffer& out) const {
  const auto total = size();
  auto* at = reinterpret_cast<unsigned char*>(out.reserve(total).data());
  at[0] = magic;
  at[1] = version;
  at[2] = static_cast<unsigned char>(
      (is_response ? response_flag : 0) | (is_heartbeat ? heartbeat_flag : 0) |
      (is_oneway ? oneway_flag : 0) | (is_gzipped ? gzip_flag : 0) | (is_error ? error_flag : 0));
  at[3] = static_cast<unsigned char>(static_cast<unsigned>(format) << 4);
  endian::store_big_u64(at + 4, sequence);
  endian::store_big_u32(at + 12, static_cast<std::uint32_t>(total - header_size));
  at += header_size;
  for (const auto part : {service, method, metadata, body})
    at = put_part(at, part);
  out.commit(total);
}

frame frame::kept_in(std::string& storage) const {
  auto copy = *this;
  storage.clear();
  storage.reserve(size());
  for (auto* part : {&copy.service, &copy.method, &copy.metadata, &copy.body}) {
    storage += *part;
    *part = std::string_view{storage}.substr(storage.size() - part->size());
  }
  return copy;
}

frame frame::response() const noexcept {
  return {.version = version,
          .is_response = true,
          .is_oneway = is_oneway,
          .format = format,
          .sequence = sequence,
          .service = service,
          .method = method};
}

std::optional<std::string_view> frame::find(std::string_view name) const noexcept {
  std::optional<std::string_view> found;
  for (auto rest = metadata; !rest.empty();)
    if (const auto [each, value] = next_metadata(rest); each == name)
      found = value;
  return found;
}

error frame::failure() const {
  const auto text = find(key::error).value_or("the call failed");
  const auto code = parse_number<int>(find(key::code).value_or(""));
  const auto& fallback = text.starts_with("rpcx: can't find") ? not_found : internal;
  return {code.value_or(fallback.default_code), std::string{text}};
}

void add_metadata(std::string& block, std::string_view name, std::string_view value) {
  const auto start = block.size();
  block.resize(start + 2 * length_size + name.size() + value.size());
  put_part(put_part(reinterpret_cast<unsigned char*>(block.data() + start), name), value);
}

std::pair<std::string_view, std::string_view> next_metadata(std::string_view& block) noexcept {
  const auto name = *take_part(block);
  return {name, *take_part(block)};
}

std::string metadata_of(const error& failure, bool unrun) {
  constexpr std::size_t longest_text = 16 * std::size_t{1024};
  std::string block;
  // Go takes an empty text for success.
  add_metadata(block, key::error,
               failure.message().empty() ? "error" : failure.message().substr(0, longest_text));
  add_metadata(block, key::code, std::to_string(failure.code()));
  if (unrun)
    add_metadata(block, key::unrun, "1");
  return block;
}

} // namespace troupe::rpc
