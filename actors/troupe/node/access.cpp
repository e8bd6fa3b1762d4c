#include "troupe/node/access.hpp"

#include "troupe/core/text.hpp"

#include <openssl/crypto.h>

namespace troupe {
namespace {

bool is_loopback_host(std::string_view host) {
  auto parsed = net::address::parse(host);
  if (!parsed)
    parsed = net::address::parse(std::string{host} + ":0");
  return parsed && parsed->is_loopback();
}

bool bears_token(std::string_view authorization, std::string_view token) {
  constexpr std::string_view scheme = "Bearer ";
  if (!iequals(authorization.substr(0, scheme.size()), scheme))
    return false;
  const auto given = trim(authorization.substr(scheme.size()));
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

} // namespace

void check_access(const node_options& node, http::request& req) {
  const bool reads = req.method() == "GET" || req.method() == "HEAD";
  if (reads && node.listen && node.listen->is_loopback() &&
      is_loopback_host(req.header("Host").value_or("")))
    return;
  const auto token = trim(node.token.reveal());
  if (token.empty())
    req.reply().fail(forbidden("this needs a token, and node.token is not set"));
  else if (!bears_token(req.header("Authorization").value_or(""), token))
    req.reply()
        .header("WWW-Authenticate", "Bearer")
        .fail(unauthorized("this needs the header Authorization: Bearer TOKEN, with node.token"));
}

} // namespace troupe
