#include "troupe/rpc/grpc_port.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/codec/outline.hpp"

namespace troupe {
namespace {

struct grpc_keys : grpc_endpoint {
  void read(const codec::reader&) = delete;
  void outline() const = delete;
};
BOOST_DESCRIBE_STRUCT(grpc_keys, (), (listen, tls, limits))

} // namespace

void grpc_endpoint::read(const codec::reader& in) {
  if (!in.is_table()) {
    (*listen).read(in);
    return;
  }
  const auto faults = in.fault_count();
  grpc_keys keys;
  codec::decode(in, keys);
  *this = std::move(keys);
  codec::refuse_zeros(in["limits"], limits);
  if (limits.max_message.bytes > INT32_MAX)
    in["limits"]["max_message"].fail("must be less than 2GiB");
  if (tls && in.fault_count() == faults)
    tls->load(in["tls"]);
}

codec::outline grpc_endpoint::outline() const {
  auto made = codec::outline_of(grpc_keys{*this});
  made.shorthand = "listen";
  return made;
}

} // namespace troupe
