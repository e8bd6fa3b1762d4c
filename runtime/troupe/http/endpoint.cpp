#include "troupe/http/endpoint.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/codec/outline.hpp"
#include "troupe/core/error.hpp"

namespace troupe::http {
namespace {

struct endpoint_table {
  required<net::address> listen;
  std::optional<tls_files> tls;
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
  codec::for_each_member(limits, [&]<class Limit>(std::string_view name, const Limit& limit) {
    if (limit == Limit{} && name != "max_body")
      in["limits"][name].fail("must be more than zero");
  });
  try {
    if (table.tls && in.fault_count() == faults)
      tls.emplace(*table.tls->certificate, *table.tls->key);
  } catch (const error& failure) {
    in["tls"].fail(failure.message());
  }
}

codec::outline endpoint::outline() const {
  auto made = codec::outline_of(endpoint_table{listen, files, limits});
  made.shorthand = "listen";
  return made;
}

} // namespace troupe::http
