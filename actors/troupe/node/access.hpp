#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/http/request.hpp"

namespace troupe {

/// The `[node]` table.
struct node_options {
  std::optional<net::address> listen;
  secret token;
  /// Set if a service manager has bound `listen` already.
  std::shared_ptr<const descriptor> inherited;
};
BOOST_DESCRIBE_STRUCT(node_options, (), (listen, token))

/// Answers `req` with 401 or 403 unless it may use the management API. A change needs the token.
/// So does a read, unless the node listens on loopback and `Host` is a loopback name, which a page
/// from elsewhere cannot make a browser send.
void check_access(const node_options& node, http::request& req);

} // namespace troupe
