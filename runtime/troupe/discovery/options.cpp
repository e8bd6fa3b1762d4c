#include "troupe/discovery/options.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/core/text.hpp"
#include "troupe/net/server_url.hpp"

namespace troupe::discovery {

options options::read(const codec::reader& in, const store_map& stores) {
  options made;
  table& keys = made;
  const auto faults = in.fault_count();
  codec::decode(in, keys);
  codec::refuse_zeros(in, keys, "ttl");
  if (keys.ttl < std::chrono::seconds{1} || keys.ttl > std::chrono::days{1})
    in["ttl"].fail("must be from 1s to 1d");
  keys.advertise = std::string{trim(keys.advertise)};
  if (const auto host = net::address::parse(net::address{keys.advertise, 1}.text());
      !keys.advertise.empty() && (!host || host->is_wildcard()))
    in["advertise"].fail("must be a host that others can reach, with no port");
  const auto tls = keys.checked(in);
  auto url = keys.url ? trim(keys.url->reveal()) : "";
  if (url.empty() || in.fault_count() > faults)
    return made;

  const auto scheme = url.contains(':') ? ascii_lower(take_until(url, ':')) : "";
  const auto found = stores.find(scheme);
  if (found == stores.end()) {
    in["url"].fail(
        scheme == "etcd"
            ? "needs its library: link troupe-etcd and add app.use<troupe::etcd>() to main"
            : R"(must be like "etcd://127.0.0.1:2379/troupe")");
    return made;
  }
  made.make_store = [make = found->second, keys, tls] { return make(keys, tls); };
  try {
    made.make_store();
  } catch (const error& failure) {
    in["url"].fail(failure.message());
  }
  return made;
}

codec::outline options::outline() const {
  auto made = codec::outline_of<table>(*this);
  if (url)
    made["url"].json = json::encode(net::masked_url(url->reveal()));
  return made;
}

} // namespace troupe::discovery
