#pragma once

#include "troupe/core/secret.hpp"
#include "troupe/net/address.hpp"
#include "troupe/net/tls_options.hpp"

#include <map>

namespace troupe::rpc {

using label_map = std::map<std::string, std::string>;

/// Each applies to one instance of a service.
struct limits {
  /// For a frame to arrive, and again for its handler, unless the caller allows less.
  duration request_timeout = std::chrono::seconds{10};
  duration idle_timeout = std::chrono::seconds{120};
  /// Also once it is expanded.
  byte_size max_frame{std::size_t{16} << 20};
  /// Calls whose handlers are suspended or that wait for the unit to be ready.
  std::size_t max_requests = 10'000;
  /// See `net::shedder`.
  duration max_wait = std::chrono::seconds{1};
  /// Of all frames that are arriving, and again of all unsent replies.
  byte_size max_buffered{std::size_t{256} << 20};
};
BOOST_DESCRIBE_STRUCT(limits, (),
                      (request_timeout, idle_timeout, max_frame, max_requests, max_wait,
                       max_buffered))

/// Where and how to serve RPC: in config, an address or a table.
struct endpoint {
  /// Without it, only this process can call.
  std::optional<net::address> listen = {};
  /// What discovery is told instead of `listen`.
  std::optional<net::address> advertise = {};
  /// If not empty, each call must have it.
  secret token = {};
  std::optional<net::tls_files> tls = {};
  std::size_t weight = 1;
  label_map labels = {};
  rpc::limits limits = {};

  void read(const codec::reader& in);
  codec::outline outline() const;
};

/// Where a service can be called, as discovery or the config says.
struct location {
  static constexpr std::size_t max_weight = 1'000'000;

  net::address address;
  /// What TLS checks, if that is not the address's own host.
  std::string host_name = {};
  std::size_t weight = 1;
  /// A name may come more than once, as rpcx's "group" does.
  std::vector<std::pair<std::string, std::string>> labels = {};
  /// Whether this process has advertised it.
  bool is_own = false;

  /// Takes the weight and the labels from rpcx's form, a URL's query. False if it had to
  /// pass over something.
  bool read_query(std::string_view query);
  std::string query() const;

  bool has(const label_map& wanted) const;

  friend bool operator==(const location&, const location&) = default;
};

} // namespace troupe::rpc
