#pragma once

#include "troupe/core/secret.hpp"
#include "troupe/net/address.hpp"

#include <span>
#include <vector>

namespace troupe::net {

/// `SCHEME://[USER[:PASSWORD]@]HOST[:PORT][,HOST[:PORT]]...[/PATH][?NAME=VALUE&...]`, decoded.
struct server_url {
  /// In lower case.
  std::string scheme;
  std::string user;
  secret password;
  std::vector<address> servers;
  /// Without its first slash.
  std::string path;
  std::vector<std::pair<std::string, std::string>> options;

  /// Throws `invalid` with a text that continues "url ..." and repeats only the scheme. `servers`
  /// may come out empty. `password` is from a key beside the URL.
  static server_url parse(std::string_view text, std::uint16_t default_port,
                          const secret& password = {});

  /// Throws likewise unless there are from one to `most` servers.
  void expect_servers(std::size_t most = SIZE_MAX) const;

  /// Throws likewise if it has only one of a user and a password.
  void expect_whole_login() const;

  /// Throws likewise if an option is not one of `known`.
  void expect_options(std::span<const std::string_view> known = {}) const;

  /// The last of that name; null if there is none.
  const std::string* option(std::string_view name) const;
};

/// `url` without its login and its options, either of which may hold a secret in whatever form.
std::string masked_url(std::string url);

} // namespace troupe::net
