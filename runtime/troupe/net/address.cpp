#include "troupe/net/address.hpp"

#include "troupe/codec/outline.hpp"
#include "troupe/codec/reader.hpp"
#include "troupe/core/text.hpp"

#include <fmt/format.h>

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>

namespace troupe::net {
namespace {

address end_of(int socket, int (*query)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* raw = reinterpret_cast<sockaddr*>(&storage);
  return query(socket, raw, &size) == 0 ? address::of(*raw, size) : address{};
}

} // namespace

address address::of(const sockaddr& raw, unsigned size) {
  char host[NI_MAXHOST];
  char port[NI_MAXSERV];
  if (getnameinfo(&raw, size, host, sizeof host, port, sizeof port,
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return {};
  std::string_view name = host;
  if (constexpr std::string_view mapped = "::ffff:"; name.starts_with(mapped) && name.contains('.'))
    name.remove_prefix(mapped.size());
  return {std::string{name}, parse_number<std::uint16_t>(port).value_or(0)};
}

std::optional<address> address::parse(std::string_view text) {
  text = trim(text);
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos)
    return std::nullopt;
  const auto port = parse_number<std::uint16_t>(trim(text.substr(colon + 1)));
  auto host = trim(text.substr(0, colon));
  const bool bracketed = host.size() > 2 && host.front() == '[' && host.back() == ']';
  if (bracketed)
    host = host.substr(1, host.size() - 2);
  const bool is_ipv6 = bracketed && host.contains(':');
  const auto allowed = [&](char c) {
    return is_alphanumeric(c) || c == '.' || c == '-' || c == '_' ||
           (is_ipv6 && (c == ':' || c == '%'));
  };
  if (!port || !std::ranges::all_of(host, allowed))
    return std::nullopt;
  return address{ascii_lower(host), *port};
}

address address::local(int socket) {
  return end_of(socket, getsockname);
}

address address::remote(int socket) {
  return end_of(socket, getpeername);
}

void address::read(const codec::reader& in) {
  if (const auto parsed = in.is_text() ? parse(in.text().value_or("")) : std::nullopt)
    *this = *parsed;
  else
    in.fail(
        R"(must be a host and a port up to 65535, such as "127.0.0.1:8080", "[::1]:8080" or ":8080")");
}

codec::outline address::outline() const {
  return codec::outline_of(text());
}

std::string address::text() const {
  return !host.contains(':') ? fmt::format("{}:{}", host, port)
                             : fmt::format("[{}]:{}", host, port);
}

bool address::is_loopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1)
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  if (inet_pton(AF_INET6, host.c_str(), &v6) == 1)
    return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

} // namespace troupe::net
