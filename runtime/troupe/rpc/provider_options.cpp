#include "troupe/rpc/provider_options.hpp"

#include "troupe/codec/outline.hpp"
#include "troupe/core/text.hpp"

namespace troupe::rpc {

void fixed_endpoint::read(const codec::reader& in) {
  auto text = in.is_text() ? *in.text() : "";
  const auto address = net::address::parse(take_until(text, '?'));
  if (!address || address->is_wildcard() || address->port == 0) {
    in.fail(
        R"(must be a host and a port, such as "users:9000" or "10.0.0.7:9000?weight=2&zone=a")");
    return;
  }
  place.address = *address;
  if (!place.read_query(text))
    in.fail("has a malformed % escape, or a weight that is not from 0 to " +
            std::to_string(location::max_weight));
}

codec::outline fixed_endpoint::outline() const {
  const bool is_plain = place.weight == 1 && place.labels.empty();
  return codec::outline_of(place.address.text() + (is_plain ? "" : "?" + place.query()));
}

void provider_options::read(const codec::reader& in) {
  const auto faults = in.fault_count();
  provider_keys& keys = *this;
  codec::decode(in, keys);
  codec::refuse_zeros(in, keys);
  token = secret{std::string{trim(token.reveal())}};
  if (max_frame.bytes > INT32_MAX)
    in["max_frame"].fail("must be less than 2GiB");
  if (const auto files = checked(in); files && in.fault_count() == faults)
    context.emplace(*files);
}

codec::outline provider_options::outline() const {
  return codec::outline_of<provider_keys>(*this);
}

} // namespace troupe::rpc
