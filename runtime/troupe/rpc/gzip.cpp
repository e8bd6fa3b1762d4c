#include "troupe/rpc/gzip.hpp"

#include "troupe/codec/byte_size.hpp"
#include "troupe/core/error.hpp"

#define ZLIB_CONST
#include <zlib.h>

namespace troupe::rpc {
namespace {

constexpr int gzip_window = MAX_WBITS + 16;

z_stream stream_over(std::string_view input) {
  z_stream made{};
  made.next_in = reinterpret_cast<const Bytef*>(input.data());
  made.avail_in = static_cast<uInt>(input.size());
  return made;
}

/// Makes `out` that large, and has the stream write to what it has not filled.
void give_room(z_stream& stream, std::string& out, std::size_t size) {
  out.resize(size);
  stream.next_out = reinterpret_cast<Bytef*>(out.data()) + stream.total_out;
  stream.avail_out = static_cast<uInt>(size - stream.total_out);
}

} // namespace

std::string gzip(std::string_view bytes) {
  auto stream = stream_over(bytes);
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end{&stream, deflateEnd};
  std::string out;
  give_room(stream, out, deflateBound(&stream, bytes.size()));
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  return out;
}

std::string gunzip(std::string_view packed, std::size_t max_size) {
  auto stream = stream_over(packed);
  if (inflateInit2(&stream, gzip_window) != Z_OK)
    throw std::bad_alloc{};
  const std::unique_ptr<z_stream, int (*)(z_stream*)> end{&stream, inflateEnd};
  std::string out;
  int status = Z_OK;
  while (status == Z_OK && stream.total_out <= max_size) {
    give_room(stream, out, std::min(2 * std::max(out.size(), packed.size()) + 1, max_size + 1));
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (stream.total_out > max_size)
    throw invalid("a frame expands to more than " + format_byte_size({max_size}));
  if (status != Z_STREAM_END || stream.avail_in != 0)
    throw invalid("a frame's gzip is malformed");
  out.resize(stream.total_out);
  return out;
}

} // namespace troupe::rpc
