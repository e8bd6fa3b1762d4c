#pragma once

#include "troupe/codec/byte_size.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/descriptor.hpp"
#include "troupe/core/time.hpp"
#include "troupe/net/address.hpp"
#include "troupe/net/tls_context.hpp"
#include "troupe/net/tls_options.hpp"

namespace troupe::http {

/// Each applies to one instance of a service.
struct limits {
  /// For a request to arrive (408), and again for its handler (504).
  duration request_timeout = std::chrono::seconds{10};
  /// For a connection on which no byte moves.
  duration idle_timeout = std::chrono::seconds{120};
  byte_size max_body{std::size_t{1} << 20};
  byte_size max_headers{std::size_t{32} << 10};
  /// Requests whose handlers are suspended or that wait for the unit to be ready (503).
  std::size_t max_requests = 10'000;
  /// See `net::shedder` (503).
  duration max_wait = std::chrono::seconds{1};
  /// Of all requests that are arriving or being handled, and again of all unsent replies (503).
  byte_size max_buffered{std::size_t{256} << 20};
};
BOOST_DESCRIBE_STRUCT(limits, (),
                      (request_timeout, idle_timeout, max_body, max_headers, max_requests, max_wait,
                       max_buffered))

/// Where and how to serve HTTP: in config, an address or a table of `listen`, `tls` and `limits`.
struct endpoint {
  net::address listen;
  std::optional<net::tls_context> tls;
  http::limits limits;
  /// Set if a service manager has bound `listen` already.
  std::shared_ptr<const descriptor> inherited;
  /// What `tls` was made from.
  std::optional<net::tls_files> files = {};
  /// Whether it serves surplus connections instead of refusing them.
  bool may_use_reserve = false;

  void read(const codec::reader& in);
  codec::outline outline() const;
};

} // namespace troupe::http
