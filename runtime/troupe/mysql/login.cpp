#include "troupe/mysql/login.hpp"

#include "troupe/backend/blocking_wait.hpp"
#include "troupe/net/dial.hpp"

#include <errmsg.h>
#include <mysqld_error.h>
#include <sys/socket.h>

namespace troupe::mysql_driver {
namespace {

constexpr std::uint16_t default_port = 3306;

error classified(MYSQL& session) {
  const auto number = mysql_errno(&session);
  const std::string text = mysql_error(&session);
  const bool is_final = number == ER_ACCESS_DENIED_ERROR || number == ER_DBACCESS_DENIED_ERROR ||
                        number == ER_BAD_DB_ERROR || number == ER_ACCESS_DENIED_NO_PASSWORD_ERROR ||
                        (number == CR_SSL_CONNECTION_ERROR &&
                         (text.contains("ertificate") || text.contains("support")));
  return is_final ? unauthorized(text) : unreachable(text);
}

const char* or_null(const std::filesystem::path& file) {
  return file.empty() ? nullptr : file.c_str();
}

} // namespace

void break_off(MYSQL& session, int mask, const unique_function<int(int)>& resume) noexcept {
  ::shutdown(static_cast<int>(mysql_get_socket(&session)), SHUT_RDWR);
  while (mask != 0)
    mask = resume(MYSQL_WAIT_TIMEOUT);
}

login::login(const component_config& config)
    : url_(backend::url_of(config, default_port)), tls_(config.tls) {
  static constexpr std::string_view known[] = {"socket"};
  url_.expect_options(known);
  if (url_.option("socket") == nullptr)
    url_.expect_servers(1);
}

session_ptr login::open(time_point deadline, const std::stop_token& stop) const {
  [[maybe_unused]] static const int once = mysql_library_init(0, nullptr, nullptr);
  session_ptr session{mysql_init(nullptr)};
  if (!session)
    throw std::bad_alloc{};
  set_options(*session);
  const auto* file = url_.option("socket");
  const auto server = file != nullptr ? net::address{"localhost"} : url_.servers.front();
  MYSQL* connected = nullptr;
  // A row that an UPDATE matches counts even if it is left as it was, as in the other databases.
  int mask = mysql_real_connect_start(&connected, session.get(), server.host.c_str(),
                                      url_.user.c_str(), url_.password.reveal().c_str(),
                                      url_.path.empty() ? nullptr : url_.path.c_str(), server.port,
                                      file != nullptr ? file->c_str() : nullptr, CLIENT_FOUND_ROWS);
  const auto resume = [&](int ready) {
    return mysql_real_connect_cont(&connected, session.get(), ready);
  };
  try {
    while (mask != 0)
      mask = resume(mask_of(backend::block_until_ready(
          static_cast<int>(mysql_get_socket(session.get())), events_of(mask), deadline, stop)));
  } catch (...) {
    break_off(*session, mask, resume);
    throw;
  }
  if (connected == nullptr)
    throw classified(*session);
  net::tune_client_socket(static_cast<int>(mysql_get_socket(connected)));
  return session;
}

void login::set_options(MYSQL& session) const {
  const auto set = [&](mysql_option option, const void* value) {
    if (mysql_options(&session, option, value) != 0)
      throw internal(mysql_error(&session));
  };
  const unsigned off = 0;
  const my_bool on = 1;
  // Otherwise "localhost" would mean a file, whatever the port.
  const unsigned protocol =
      url_.option("socket") != nullptr ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  set(MYSQL_OPT_NONBLOCK, nullptr);
  set(MYSQL_OPT_PROTOCOL, &protocol);
  set(MYSQL_OPT_LOCAL_INFILE, &off);
  set(MYSQL_SET_CHARSET_NAME, "utf8mb4");
  // Without strict mode, a value that does not fit its column is cut to size.
  set(MYSQL_INIT_COMMAND,
      "SET time_zone = '+00:00', autocommit = 1, "
      "sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')");
  if (!tls_)
    return;
  mysql_ssl_set(&session, or_null(tls_->key), or_null(tls_->certificate), or_null(tls_->ca_file),
                nullptr, nullptr);
  set(MYSQL_OPT_SSL_ENFORCE, &on);
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
}

} // namespace troupe::mysql_driver
