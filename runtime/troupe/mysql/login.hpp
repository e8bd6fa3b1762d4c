#pragma once

#include "troupe/backend/settings.hpp"
#include "troupe/core/io_watch.hpp"

#include <mysql.h>

#include <stop_token>

namespace troupe::mysql_driver {

struct closer {
  void operator()(MYSQL* session) const noexcept { mysql_close(session); }
  void operator()(MYSQL_STMT* statement) const noexcept { mysql_stmt_close(statement); }
};
using session_ptr = std::unique_ptr<MYSQL, closer>;

/// Between the masks of the library's `_start` and `_cont` functions and a socket's events.
inline io_events events_of(int mask) {
  return {.read = (mask & ~MYSQL_WAIT_WRITE) != 0, .write = (mask & MYSQL_WAIT_WRITE) != 0};
}

inline int mask_of(io_events ready) {
  return (ready.read ? MYSQL_WAIT_READ : 0) | (ready.write ? MYSQL_WAIT_WRITE : 0);
}

/// Has the operation that is suspended on `session` fail, so that it frees what it holds. Nothing
/// on the session waits after that.
void break_off(MYSQL& session, int mask, const unique_function<int(int)>& resume) noexcept;

/// What the client library needs in order to connect.
class login {
public:
  /// Throws `invalid`.
  explicit login(const component_config& config);

  /// Blocks.
  session_ptr open(time_point deadline, const std::stop_token& stop) const;

private:
  void set_options(MYSQL& session) const;

  net::server_url url_;
  std::optional<client_tls> tls_;
};

} // namespace troupe::mysql_driver
