#include "troupe/rpc/endpoint.hpp"

#include "troupe/codec/decode.hpp"
#include "troupe/codec/outline.hpp"
#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe::rpc {
namespace {

struct endpoint_keys : endpoint {
  void read(const codec::reader&) = delete;
  void outline() const = delete;
};
BOOST_DESCRIBE_STRUCT(endpoint_keys, (), (listen, advertise, token, tls, weight, labels, limits))

} // namespace

void endpoint::read(const codec::reader& in) {
  if (!in.is_table()) {
    listen.emplace().read(in);
    return;
  }
  const auto faults = in.fault_count();
  endpoint_keys keys;
  codec::decode(in, keys);
  *this = std::move(keys);
  token = secret{std::string{trim(token.reveal())}};
  codec::refuse_zeros(in["limits"], limits);
  if (limits.max_frame.bytes > INT32_MAX)
    in["limits"]["max_frame"].fail("must be less than 2GiB");
  if (weight == 0 || weight > location::max_weight)
    in["weight"].fail(fmt::format("must be from 1 to {}", location::max_weight));
  for (const auto* taken : {"weight", "calls", "connections"})
    if (labels.contains(taken))
      in["labels"][taken].fail("means something else to rpcx; choose another name");
  if (advertise && advertise->is_wildcard())
    in["advertise"].fail("must name a host that others can reach");
  if (tls && in.fault_count() == faults)
    tls->load(in["tls"]);
}

codec::outline endpoint::outline() const {
  auto made = codec::outline_of(endpoint_keys{*this});
  made.shorthand = "listen";
  return made;
}

bool location::read_query(std::string_view query) {
  bool is_sound = true;
  while (!query.empty()) {
    auto pair = take_until(query, '&');
    std::string name;
    std::string value;
    is_sound &= percent_decode(trim(take_until(pair, '=')), name, true) &&
                percent_decode(trim(pair), value, true) &&
                (!iequals(name, "weight") ||
                 parse_number<std::size_t>(value).value_or(SIZE_MAX) <= max_weight);
    if (iequals(name, "weight"))
      weight = std::min(parse_number<std::size_t>(value).value_or(1), max_weight);
    // Go's servers rewrite these counts every few seconds.
    else if (!name.empty() && name != "calls" && name != "connections")
      labels.emplace_back(std::move(name), std::move(value));
  }
  return is_sound;
}

std::string location::query() const {
  auto text = fmt::format("weight={}", weight);
  for (const auto& [name, value] : labels)
    text += fmt::format("&{}={}", percent_encode(name), percent_encode(value));
  return text;
}

bool location::has(const label_map& wanted) const {
  return std::ranges::all_of(wanted, [this](const auto& label) {
    return std::ranges::any_of(labels, [&](const auto& own) {
      return own.first == label.first && own.second == label.second;
    });
  });
}

} // namespace troupe::rpc
