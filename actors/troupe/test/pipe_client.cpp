#include "troupe/test/pipe_client.hpp"

#include "troupe/core/text.hpp"
#include "troupe/http/header_rules.hpp"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace troupe::test {
namespace {

using reply = result<http::client_response>;

std::string bytes_of(const http::client_request& request) {
  if (!http::is_token(request.method) || !request.url.starts_with('/') ||
      request.url.find_first_of(" \r\n") != std::string::npos)
    throw std::invalid_argument{"a request on a stage needs a method, and a path such as "
                                "\"/hello/ada\"; http::escape encodes a segment"};
  auto bytes = fmt::format("{} {} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n",
                           request.method, request.url, request.body.size());
  bool has_host = false;
  for (const auto& [name, value] : request.headers) {
    http::check_header(name, value);
    has_host |= iequals(name, "Host");
    bytes += fmt::format("{}: {}\r\n", name, value);
  }
  return bytes + (has_host ? "\r\n" : "Host: localhost\r\n\r\n") + request.body;
}

reply parse_reply(std::string_view bytes, bool is_head) {
  boost::beast::http::response_parser<boost::beast::http::string_body> parser;
  parser.header_limit(UINT32_MAX);
  parser.body_limit(UINT64_MAX);
  parser.skip(is_head);
  boost::beast::error_code failure;
  while (!failure && !bytes.empty() && !parser.is_done())
    bytes.remove_prefix(parser.put(boost::asio::buffer(bytes.data(), bytes.size()), failure));
  if (!parser.is_done())
    return outcome_unknown("the connection was closed before the whole reply");
  if (!bytes.empty())
    return internal("the server has sent more than one reply");
  http::client_response read{
      static_cast<int>(parser.get().result_int()), {}, std::move(parser.get().body())};
  for (const auto& field : parser.get())
    read.headers.emplace_back(field.name_string(), field.value());
  return read;
}

} // namespace

pending<reply> send_through_pipe(net::listener* server, const http::client_request& request) {
  const auto line = std::make_shared<net::pipe>(net::pipe{{bytes_of(request)}});
  const bool is_accepted = server != nullptr && server->connect(line);
  return pending<reply>{[=, is_head = request.method == "HEAD"]() -> std::optional<reply> {
    if (!is_accepted)
      return unreachable("the connection was refused");
    return line->is_ended ? std::optional{parse_reply(line->replies, is_head)} : std::nullopt;
  }};
}

} // namespace troupe::test
