#pragma once

#include "troupe/discovery/store.hpp"
#include "troupe/etcd/messages.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/net/server_url.hpp"

namespace troupe::etcd_driver {

/// Calls one member of an etcd cluster at a time. Each call throws `unauthorized` if trying again
/// will not help, and otherwise any other `error`.
class gateway {
public:
  /// Throws `invalid`.
  gateway(const discovery::table& given, const std::optional<client_tls>& tls);

  /// What every key begins with, up to and with the last slash.
  const std::string& prefix() const noexcept { return prefix_; }

  /// Turns to the next member.
  void move_on() noexcept { member_ = (member_ + 1) % url_.servers.size(); }

  /// Logs in, if there is a user.
  task<> greet(duration limit);

  /// The address from which this machine reaches the member.
  task<std::string> own_host(duration limit) const;

  /// `request` is JSON. A token that has expired is renewed.
  task<reply> call(std::string_view path, std::string request, duration limit);

  /// Returns only by throwing.
  task<> stream(std::string_view path, std::string request, std::function<void(reply)> on_line);

private:
  http::client_request make(std::string_view path, std::string body, duration limit) const;
  task<http::client_response> send(http::client_request request);
  void check(const http::client_response& response) const;

  net::server_url url_;
  std::string prefix_;
  bool has_tls_;
  http::client client_;
  std::size_t member_ = 0;
  std::string token_;
};

} // namespace troupe::etcd_driver
