#pragma once

#include "troupe/rpc/endpoint.hpp"
#include "troupe/rpc/payload.hpp"

namespace troupe::rpc {

/// "HOST:PORT", or with "?weight=2&zone=a" after it.
struct fixed_endpoint {
  location place;

  void read(const codec::reader& in);
  codec::outline outline() const;
};

/// The keys of a `[providers.NAME]` table.
struct provider_keys : net::tls_options {
  /// If there are any, neither discovery nor this process is asked.
  std::vector<fixed_endpoint> endpoints;
  secret token;
  duration timeout = std::chrono::seconds{10};
  rpc::encoding encoding = encoding::msgpack;
  bool gzip = false;
  byte_size max_frame = limits{}.max_frame;
  /// On one loop.
  std::size_t max_calls = 10'000;
};
BOOST_DESCRIBE_STRUCT(provider_keys, (net::tls_options),
                      (endpoints, token, timeout, encoding, gzip, max_frame, max_calls))

/// How one service is called.
struct provider_options : provider_keys {
  std::optional<net::tls_context> context;

  void read(const codec::reader& in);
  codec::outline outline() const;
};

using provider_map = std::map<std::string, provider_options, std::less<>>;

} // namespace troupe::rpc
