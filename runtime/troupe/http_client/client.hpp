#pragma once

#include "troupe/codec/json_parser.hpp"
#include "troupe/codec/json_writer.hpp"
#include "troupe/core/task.hpp"
#include "troupe/net/address.hpp"

#include <filesystem>
#include <functional>
#include <memory>

namespace troupe::http {

class transfer_pool;

using header_list = std::vector<std::pair<std::string, std::string>>;

struct client_options {
  /// PEM certificates to trust instead of the system's.
  std::filesystem::path ca_file = {};
  /// Further calls to that host wait for a connection, within their timeouts.
  std::size_t max_connections_per_host = 64;
  /// Past it, a call is `overloaded`.
  std::size_t max_calls = 10'000;
  /// Whether `http_proxy`, `https_proxy` and `no_proxy` apply. They never do to loopback.
  bool use_proxy = true;
  /// PEM files of the client's own, for a server that asks.
  std::filesystem::path certificate = {};
  std::filesystem::path key = {};
};
BOOST_DESCRIBE_STRUCT(client_options, (),
                      (ca_file, max_connections_per_host, max_calls, use_proxy, certificate, key))

struct client_request {
  std::string method = "GET";
  /// `http` or `https`. Put users' text in it with `escape`.
  std::string url = {};
  header_list headers = {};
  std::string body = {};
  /// For the whole call. The deadline of the request that is being served ends it too.
  duration timeout = std::chrono::seconds{10};
  /// For the reply, once it is decompressed.
  byte_size max_body{std::size_t{16} << 20};
  /// If set, it gets the body of a 2xx reply piece by piece, with no limit, instead of the
  /// response.
  std::function<void(std::string_view)> on_piece = {};
};

struct client_response {
  int status = 0;
  header_list headers;
  std::string body;

  bool ok() const noexcept { return status >= 200 && status < 300; }

  /// The first header of that name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const noexcept;

  /// Unless it is `ok`, throws the error that a Troupe service sent, or one for the status.
  const client_response& checked() const;

  /// Throws as `checked` does, or 50200 if the body is no `T`.
  template <class T>
  T json() const {
    T value{};
    decode([&](const codec::reader& in) { codec::decode(in, value); });
    return value;
  }

private:
  void decode(const troupe::json::decoder& read) const;
};

/// The server that `url` names. Throws `std::invalid_argument`, without repeating the URL.
net::address server_of(const std::string& url);

/// Percent-encodes `text` for a path segment or a query.
std::string escape(std::string_view text);

/// Calls HTTP servers over pooled connections, verifying TLS. It passes on the current request's id
/// and trace, follows no redirect, and never sends a POST or a PATCH twice. It belongs to the loop
/// that first uses it.
///
/// Any status is a response. A call throws `unreachable` if the request was certainly not sent,
/// `timed_out`, `cancelled`, or `unavailable` for any other failure.
class client {
public:
  explicit client(client_options options = {}) : options_(std::move(options)) {}

  task<client_response> send(client_request request);

  task<client_response> get(std::string url) { return send({.url = std::move(url)}); }

  /// Sends text as it is, and anything else as JSON.
  template <class Body>
  task<client_response> post(std::string url, const Body& body) {
    if constexpr (std::is_convertible_v<const Body&, std::string_view>)
      return send({"POST",
                   std::move(url),
                   {{"Content-Type", "text/plain; charset=utf-8"}},
                   std::string{body}});
    else
      return send(
          {"POST", std::move(url), {{"Content-Type", "application/json"}}, json::encode(body)});
  }

private:
  client_options options_;
  std::shared_ptr<transfer_pool> pool_;
};

} // namespace troupe::http
