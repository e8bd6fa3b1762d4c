#include "troupe/http/endpoint.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/codec/outline.hpp"

namespace troupe::http {
namespace {

struct endpoint_table {
  required<net::address> listen;
  std::optional<net::tls_files> tls;
  http::limits limits;
};
BOOST_DESCRIBE_STRUCT(endpoint_table, (), (listen, tls, limits))

} // namespace

void endpoint::read(const codec::reader& in) {
  if (!in.is_table()) {
    listen.read(in);
    return;
  }
  endpoint_table table;
  const auto faults = in.fault_count();
  codec::decode(in, table);
  listen = *table.listen;
  limits = table.limits;
  files = table.tls;
  codec::refuse_zeros(in["limits"], limits, "max_body");
  if (table.tls && in.fault_count() == faults)
    tls = table.tls->load(in["tls"]);
}

codec::outline endpoint::outline() const {
  auto made = codec::outline_of(endpoint_table{listen, files, limits});
  made.shorthand = "listen";
  return made;
}

} // namespace troupe::http
