#pragma once

#include "troupe/backend/settings.hpp"

#include <libpq-fe.h>

#include <stop_token>

namespace troupe::postgres_driver {

struct releaser {
  void operator()(PGconn* session) const noexcept { PQfinish(session); }
  void operator()(PGresult* result) const noexcept { PQclear(result); }
};
using session_ptr = std::unique_ptr<PGconn, releaser>;
using result_ptr = std::unique_ptr<PGresult, releaser>;

/// Why the last call of libpq failed, on one line.
std::string last_failure(const PGconn& session);

/// What libpq needs in order to connect.
class login {
public:
  /// Throws `invalid`.
  explicit login(const component_config& config);

  /// Blocks. Tries the hosts in turn, and returns a session in pipeline mode.
  session_ptr open(time_point deadline, const std::stop_token& stop) const;

private:
  session_ptr open_at(const net::address* server, time_point deadline,
                      const std::stop_token& stop) const;

  std::vector<net::address> servers_;
  /// A later one overrides an earlier one.
  std::vector<std::pair<std::string, std::string>> keywords_;
};

} // namespace troupe::postgres_driver
