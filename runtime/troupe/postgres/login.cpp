#include "troupe/postgres/login.hpp"

#include "troupe/backend/blocking_wait.hpp"
#include "troupe/core/text.hpp"
#include "troupe/net/dial.hpp"

#include <openssl/x509.h>

namespace troupe::postgres_driver {
namespace {

constexpr std::uint16_t default_port = 5432;

void check_options(const net::server_url& url) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> all{
      PQconninfoParse("", nullptr), PQconninfoFree};
  std::vector<std::string_view> known;
  for (const auto* each = all.get(); each != nullptr && each->keyword != nullptr; ++each)
    known.emplace_back(each->keyword);
  url.expect_options(known);
}

/// libpq tells the cause only in its text, which has the SQLSTATE when it is verbose.
error classified(const PGconn& session) {
  auto text = last_failure(session);
  const bool is_final = PQconnectionNeedsPassword(&session) != 0 || text.contains(" 28P01: ") ||
                        text.contains(" 28000: ") || text.contains(" 3D000: ") ||
                        text.contains(" 42501: ") || text.contains("certificate") ||
                        text.contains("does not support SSL") || text.contains("invalid ");
  text.resize(std::min(text.find(" LOCATION: "), text.size()));
  return is_final ? unauthorized(text) : unreachable(text);
}

void set_up(PGconn& session, time_point deadline, const std::stop_token& stop) {
  // The last has the server end a statement whose connection we have closed. Some servers refuse
  // it, which must not undo the others.
  constexpr auto settings =
      "BEGIN; SET TIME ZONE 'UTC'; SET DateStyle = ISO; SET bytea_output = hex;"
      "SET extra_float_digits = 3; SET standard_conforming_strings = on; COMMIT;"
      "SET client_connection_check_interval = 1000";
  if (PQsendQuery(&session, settings) == 0)
    throw classified(session);
  do {
    while (PQisBusy(&session) != 0) {
      backend::block_until_ready(PQsocket(&session), {.read = true}, deadline, stop);
      if (PQconsumeInput(&session) == 0)
        throw classified(session);
    }
  } while (result_ptr{PQgetResult(&session)});
  if (PQtransactionStatus(&session) != PQTRANS_IDLE || PQsetnonblocking(&session, 1) != 0 ||
      PQenterPipelineMode(&session) == 0)
    throw classified(session);
}

} // namespace

std::string last_failure(const PGconn& session) {
  std::string line;
  for (std::string_view rest = PQerrorMessage(&session); !rest.empty();)
    line.append(line.empty() ? "" : " ").append(trim(take_until(rest, '\n')));
  return line;
}

login::login(const component_config& config) {
  const auto url = backend::url_of(config, default_port);
  check_options(url);
  if (url.option("host") == nullptr)
    url.expect_servers();
  servers_ = url.servers;
  keywords_ = {{"fallback_application_name", "troupe"},
               {"gssencmode", "disable"},
               {"user", url.user},
               {"password", url.password.reveal()},
               {"dbname", url.path}};
  keywords_.append_range(url.options);
  keywords_.emplace_back("client_encoding", "UTF8");
  if (!config.tls)
    return;
  if (const auto* mode = url.option("sslmode"); mode != nullptr && *mode != "verify-full")
    throw invalid("has an sslmode, but the keys for TLS beside it mean verify-full");
  const auto& files = *config.tls;
  keywords_.insert(keywords_.end(),
                   {{"sslmode", "verify-full"},
                    {"sslrootcert",
                     files.ca_file.empty() ? X509_get_default_cert_file() : files.ca_file.string()},
                    {"sslcert", files.certificate},
                    {"sslkey", files.key}});
}

session_ptr login::open(time_point deadline, const std::stop_token& stop) const {
  if (servers_.empty())
    return open_at(nullptr, deadline, stop);
  // Without blocking, libpq would wait for a silent host for ever instead of trying the next.
  for (auto left = std::ssize(servers_);; --left) {
    try {
      const auto now = std::chrono::steady_clock::now();
      return open_at(&servers_.end()[-left], now + (deadline - now) / left, stop);
    } catch (const error& failure) {
      if (left == 1 || failure.kind() != error_kind::unreachable)
        throw;
    }
  }
}

session_ptr login::open_at(const net::address* server, time_point deadline,
                           const std::stop_token& stop) const {
  const auto port = server != nullptr ? std::to_string(server->port) : "";
  std::vector<const char*> names{"host", "port"};
  std::vector<const char*> values{server != nullptr ? server->host.c_str() : "", port.c_str()};
  for (const auto& [name, value] : keywords_) {
    names.push_back(name.c_str());
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  values.push_back(nullptr);
  session_ptr session{PQconnectStartParams(names.data(), values.data(), 0)};
  if (!session)
    throw std::bad_alloc{};
  PQsetErrorVerbosity(session.get(), PQERRORS_VERBOSE);
  PQsetNoticeProcessor(session.get(), [](void*, const char*) {}, nullptr);
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;
       step = PQconnectPoll(session.get())) {
    if (step == PGRES_POLLING_FAILED || PQstatus(session.get()) == CONNECTION_BAD)
      throw classified(*session);
    backend::block_until_ready(
        PQsocket(session.get()),
        {.read = step == PGRES_POLLING_READING, .write = step == PGRES_POLLING_WRITING}, deadline,
        stop);
  }
  PQsetErrorVerbosity(session.get(), PQERRORS_TERSE);
  net::tune_client_socket(PQsocket(session.get()));
  set_up(*session, deadline, stop);
  return session;
}

} // namespace troupe::postgres_driver
