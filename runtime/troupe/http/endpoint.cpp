#include "troupe/http/endpoint.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/core/error.hpp"

namespace troupe::http {
namespace {

struct tls_table {
  required<std::filesystem::path> certificate;
  required<std::filesystem::path> key;
};
BOOST_DESCRIBE_STRUCT(tls_table, (), (certificate, key))

struct endpoint_table {
  required<net::address> listen;
  std::optional<tls_table> tls;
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

} // namespace troupe::http
