#include "troupe/etcd/gateway.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/net/dial.hpp"

#include <fmt/format.h>

namespace troupe::etcd_driver {
namespace {

constexpr std::uint16_t default_port = 2379;
constexpr byte_size largest_reply{std::size_t{256} << 20};

struct credentials {
  std::string name;
  std::string password;
};
BOOST_DESCRIBE_STRUCT(credentials, (), (name, password))

struct complaint {
  std::string message;
};
BOOST_DESCRIBE_STRUCT(complaint, (), (message))

reply result_of(std::string_view line) {
  auto parsed = json::decode<stream_line>(line);
  if (!parsed.result || parsed.result->canceled)
    throw unreachable("etcd has ended a stream: " +
                      quote(parsed.result ? parsed.result->cancel_reason : line));
  return std::move(*parsed.result);
}

} // namespace

gateway::gateway(const discovery::table& given, const std::optional<client_tls>& tls)
    : url_(net::server_url::parse(given.url->reveal(), default_port, given.password)),
      has_tls_(tls.has_value()), client_({.ca_file = tls ? tls->ca_file : "",
                                          .use_proxy = false,
                                          .certificate = tls ? tls->certificate : "",
                                          .key = tls ? tls->key : ""}) {
  url_.expect_servers();
  url_.expect_options();
  url_.expect_whole_login();
  std::string_view path = url_.path;
  path = path.substr(0, path.find_last_not_of('/') + 1);
  prefix_ = fmt::format("/{}/", path.empty() ? "troupe" : path);
}

task<> gateway::greet(duration limit) {
  if (url_.user.empty())
    co_return;
  token_.clear();
  const auto response = co_await send(make(
      "auth/authenticate", json::encode(credentials{url_.user, url_.password.reveal()}), limit));
  // So that the login can be rolled out before auth is turned on.
  if (response.body.contains("authentication is not enabled"))
    co_return;
  check(response);
  token_ = json::decode<reply>(response.body).token;
}

task<std::string> gateway::own_host(duration limit) const {
  const auto probe = co_await net::dial(url_.servers[member_], nullptr, loop::here().now() + limit);
  co_return net::address::local(probe.socket()).host;
}

task<reply> gateway::call(std::string_view path, std::string request, duration limit) {
  auto response = co_await send(make(path, request, limit));
  if (!response.ok() && !url_.user.empty() &&
      (response.status == 401 || response.body.contains("revision of auth store is old") ||
       response.body.contains("user name is empty"))) {
    co_await greet(limit);
    response = co_await send(make(path, request, limit));
  }
  check(response);
  co_return path == "lease/keepalive" ? result_of(response.body.substr(0, response.body.find('\n')))
                                      : json::decode<reply>(response.body);
}

task<> gateway::stream(std::string_view path, std::string request,
                       std::function<void(reply)> on_line) {
  auto made = make(path, std::move(request), duration::max());
  made.on_piece = [&on_line, rest = std::string{}](std::string_view piece) mutable {
    for (; piece.contains("\n"); rest.clear())
      on_line(result_of(rest.append(take_until(piece, '\n'))));
    if (rest.append(piece).size() > largest_reply.bytes)
      throw unreachable("etcd has sent too long a line");
  };
  check(co_await send(std::move(made)));
  throw unreachable("etcd has ended a stream");
}

http::client_request gateway::make(std::string_view path, std::string body, duration limit) const {
  // Without the second, a member that is cut off from its cluster would just stay silent.
  http::client_request made{
      .method = "POST",
      .url =
          fmt::format("http{}://{}/v3/{}", has_tls_ ? "s" : "", url_.servers[member_].text(), path),
      .headers = {{"Content-Type", "application/json"}, {"Grpc-Metadata-hasleader", "true"}},
      .body = std::move(body),
      .timeout = limit,
      .max_body = largest_reply};
  if (!token_.empty())
    made.headers.emplace_back("Authorization", token_);
  return made;
}

task<http::client_response> gateway::send(http::client_request request) {
  try {
    co_return co_await client_.send(std::move(request));
  } catch (const error& failure) {
    if (failure.message().contains("certificate"))
      throw unauthorized(failure.message());
    throw;
  }
}

void gateway::check(const http::client_response& response) const {
  if (response.ok())
    return;
  auto text = response.body.starts_with('{') ? json::decode<complaint>(response.body).message
                                             : quote(trim(response.body));
  const bool has_no_gateway = response.status == 404 && !response.body.starts_with('{');
  if (has_no_gateway)
    text = "it has no JSON gateway; set enable-grpc-gateway in etcd's config";
  const auto& kind = has_no_gateway || response.status == 400 || response.status == 403
                         ? unauthorized
                         : unreachable;
  throw kind(fmt::format("{}: {}", url_.servers[member_].text(), text));
}

} // namespace troupe::etcd_driver
