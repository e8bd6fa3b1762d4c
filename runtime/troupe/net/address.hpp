#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

struct sockaddr;

namespace troupe::codec {
class reader;
struct outline;
} // namespace troupe::codec

namespace troupe::net {

/// A host and a TCP port. An empty host means every interface.
struct address {
  std::string host;
  std::uint16_t port = 0;

  /// Reads "127.0.0.1:80", "[::1]:80", "localhost:80" or ":80".
  static std::optional<address> parse(std::string_view text);

  /// Empty unless `raw` is an internet address.
  static address of(const sockaddr& raw, unsigned size);

  /// Either end of a socket; empty if it has none.
  static address local(int socket);
  static address remote(int socket);

  void read(const codec::reader& in);
  codec::outline outline() const;
  std::string text() const;

  /// Whether it stands for every interface.
  bool is_wildcard() const { return host.empty() || host == "0.0.0.0" || host == "::"; }

  /// Whether the host is `localhost` or a loopback number. Nothing is resolved.
  bool is_loopback() const;

  friend bool operator==(const address&, const address&) = default;
};

} // namespace troupe::net
