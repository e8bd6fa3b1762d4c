#include "troupe/net/server_url.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <ranges>

namespace troupe::net {
namespace {

constexpr auto absent = std::string_view::npos;
constexpr std::string_view escape_hint =
    "; write / ? @ % in a login as %2F %3F %40 %25, or use the key password";

std::string decoded(std::string_view text) {
  std::string out;
  if (!percent_decode(text, out, false) || out.contains('\0'))
    throw invalid(fmt::format("has a malformed % escape{}", escape_hint));
  return out;
}

address server_in(std::string_view text, std::uint16_t default_port) {
  text = trim(text);
  const bool has_port = text.contains(':') && !text.ends_with(']');
  const auto server =
      address::parse(has_port ? std::string{text} : fmt::format("{}:{}", text, default_port));
  if (!server || server->host.empty() || server->port == 0)
    throw invalid(fmt::format("has a malformed host or port{}", escape_hint));
  return *server;
}

} // namespace

server_url server_url::parse(std::string_view text, std::uint16_t default_port,
                             const secret& password) {
  server_url url;
  text = trim(text);
  url.scheme = ascii_lower(trim(take_until(text, ':')));
  if (!text.starts_with("//"))
    throw invalid(fmt::format("must be like \"{}://HOST:{}\"", url.scheme, default_port));
  text.remove_prefix(2);
  auto path = take_until(text, '?');
  auto servers = take_until(path, '/');
  if (const auto at = servers.rfind('@'); at != absent) {
    auto login = servers.substr(0, at);
    url.user = decoded(take_until(login, ':'));
    url.password = secret{decoded(login)};
    servers.remove_prefix(at + 1);
  } else if (path.contains('@') || text.find('@') < text.find('=')) {
    throw invalid(fmt::format("has an @ after its host{}", escape_hint));
  }
  if (!password.empty() && !std::exchange(url.password, password).empty())
    throw invalid("has a password, and so has a key beside it; keep one");
  while (!servers.empty())
    url.servers.push_back(server_in(take_until(servers, ','), default_port));
  url.path = decoded(path);
  while (!text.empty()) {
    auto value = take_until(text, '&');
    if (const auto name = trim(take_until(value, '=')); !name.empty())
      url.options.emplace_back(ascii_lower(decoded(name)), decoded(trim(value)));
  }
  return url;
}

void server_url::expect_servers(std::size_t most) const {
  if (servers.empty())
    throw invalid("names no host");
  if (servers.size() > most)
    throw invalid(fmt::format("names {} hosts, but may name only {}", servers.size(), most));
}

void server_url::expect_whole_login() const {
  if (user.empty() != password.empty())
    throw invalid("needs both a user and a password, or neither");
}

void server_url::expect_options(std::span<const std::string_view> known) const {
  for (const auto& [name, value] : options)
    if (!std::ranges::contains(known, name))
      throw invalid(fmt::format("has the unknown option {}{}", quote(name),
                                known.empty() ? "; it takes none" : suggest(name, known)));
}

const std::string* server_url::option(std::string_view name) const {
  for (const auto& each : options | std::views::reverse)
    if (each.first == name)
      return &each.second;
  return nullptr;
}

std::string masked_url(std::string url) {
  if (const auto login = url.rfind('@'), start = url.find(':');
      login != std::string::npos && start < login)
    // After a ?, the @ may be in an option, and what follows it a secret too.
    url = fmt::format("{}://{}{}", url.substr(0, start), secret::mask,
                      url.find('?') < login ? "" : url.substr(login));
  if (const auto query = url.find('?'); query != std::string::npos)
    url.replace(query + 1, std::string::npos, secret::mask);
  return url;
}

} // namespace troupe::net
