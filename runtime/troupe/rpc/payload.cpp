#include "troupe/rpc/payload.hpp"

#include "troupe/codec/json_parser.hpp"

#include <fmt/format.h>

namespace troupe::rpc::detail {

void refuse_encoding(encoding format) {
  throw invalid(fmt::format("can not find codec for {}: this method takes JSON or MessagePack",
                            static_cast<int>(format)));
}

void read_payload(encoding format, std::string_view bytes,
                  const unique_function<void(const codec::reader&)>& decode) {
  if (format == encoding::msgpack)
    msgpack::read(bytes, decode);
  else if (format == encoding::json)
    json::read(bytes, decode, true);
  else
    refuse_encoding(format);
}

} // namespace troupe::rpc::detail
