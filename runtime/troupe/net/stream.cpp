#include "troupe/net/stream.hpp"

#include "troupe/core/error.hpp"
#include "troupe/net/tls_context.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <sys/socket.h>

#include <cerrno>

namespace troupe::net {
namespace {

constexpr std::size_t least_room = 8 * std::size_t{1024};
constexpr int reads_per_turn = 6;

stream::status status_of(ssize_t moved) {
  if (moved >= 0)
    return moved > 0 ? stream::status::progress : stream::status::ended;
  return errno == EAGAIN || errno == EINTR ? stream::status::blocked : stream::status::broken;
}

/// OpenSSL's socket BIO, but writing without SIGPIPE.
const BIO_METHOD* quiet_socket() {
  static const auto* const method = [] {
    const auto* plain = BIO_s_socket();
    auto* made = BIO_meth_new(BIO_TYPE_SOCKET, "socket without SIGPIPE");
    BIO_meth_set_create(made, BIO_meth_get_create(plain));
    BIO_meth_set_destroy(made, BIO_meth_get_destroy(plain));
    BIO_meth_set_ctrl(made, BIO_meth_get_ctrl(plain));
    BIO_meth_set_read(made, BIO_meth_get_read(plain));
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      const auto socket = static_cast<int>(BIO_get_fd(bio, nullptr));
      const auto sent = ::send(socket, bytes, static_cast<std::size_t>(size), MSG_NOSIGNAL);
      BIO_clear_retry_flags(bio);
      if (status_of(sent) == stream::status::blocked)
        BIO_set_retry_write(bio);
      return static_cast<int>(sent);
    });
    return made;
  }();
  return method;
}

} // namespace

stream::stream(arrival accepted, const tls_context* tls)
    : socket_(std::move(accepted.socket)), pipe_(std::move(accepted.memory)),
      tls_(nullptr, SSL_free) {
  if (tls == nullptr || pipe_)
    return;
  tls_.reset(SSL_new(tls->native()));
  auto* bio = tls_ ? BIO_new(quiet_socket()) : nullptr;
  if (bio == nullptr)
    throw std::bad_alloc{};
  BIO_set_fd(bio, socket_.get(), BIO_NOCLOSE);
  SSL_set_bio(tls_.get(), bio, bio);
  SSL_set_accept_state(tls_.get());
}

stream::stream(descriptor socket, const tls_context* tls, const std::string& host)
    : stream({std::move(socket)}, tls) {
  if (!tls_)
    return;
  SSL_set_connect_state(tls_.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) == 1)
    return;
  if (SSL_set1_host(tls_.get(), host.c_str()) != 1 ||
      SSL_set_tlsext_host_name(tls_.get(), host.c_str()) != 1)
    throw invalid("TLS cannot check this host's name");
}

std::optional<io_events> stream::shake_hands() {
  if (!tls_)
    return std::nullopt;
  ERR_clear_error();
  const auto last = tls_status(SSL_do_handshake(tls_.get()));
  if (last == status::progress)
    return std::nullopt;
  if (last == status::blocked)
    return io_events{.read = SSL_want_read(tls_.get()), .write = SSL_want_write(tls_.get())};
  if (const auto verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK)
    throw unauthorized(std::string{"its certificate is refused: "} +
                       X509_verify_cert_error_string(verdict));
  throw unreachable("the TLS handshake failed; does that port speak TLS?");
}

stream::status stream::read(buffer& into) {
  if (tls_)
    return read_tls(into);
  if (pipe_)
    return read_pipe(into);
  for (int reads = 1;; ++reads) {
    const auto room = into.reserve(least_room);
    const auto size = ::recv(socket_.get(), room.data(), room.size(), 0);
    if (size <= 0)
      return reads > 1 ? status::progress : status_of(size);
    into.commit(static_cast<std::size_t>(size));
    if (static_cast<std::size_t>(size) < room.size() || reads == reads_per_turn)
      return status::progress;
  }
}

stream::status stream::read_pipe(buffer& into) {
  if (!pipe_has_more())
    return status::blocked;
  into.append(pipe_->requests.front());
  pipe_->requests.pop_front();
  return status::progress;
}

stream::status stream::read_tls(buffer& into) {
  ERR_clear_error(); // Other code on this thread may have left errors, which would look like ours.
  // OpenSSL reads ahead, and what it holds does not make the socket readable, so take all of it.
  // It stops reading ahead after a while, or a fast sender would keep us here.
  const auto before = into.size();
  auto last = status::progress;
  do {
    const auto room = into.reserve(least_room);
    std::size_t size = 0;
    last = tls_status(SSL_read_ex(tls_.get(), room.data(), room.size(), &size));
    into.commit(size);
    SSL_set_read_ahead(tls_.get(), into.size() - before < 8 * least_room ? 1 : 0);
  } while (last == status::progress && SSL_has_pending(tls_.get()) != 0);
  read_needs_write_ = SSL_want_write(tls_.get());
  if (last == status::ended)
    ::shutdown(socket_.get(), SHUT_RD); // Keeps the socket readable, so that the end is seen again.
  return into.size() > before ? status::progress : last;
}

stream::status stream::write(buffer& from) {
  auto outcome = status::blocked;
  while (!from.empty()) {
    const auto bytes = from.view();
    std::size_t size = 0;
    auto last = status::progress;
    if (pipe_) {
      pipe_->replies += bytes;
      size = bytes.size();
    } else if (tls_) {
      ERR_clear_error();
      last = tls_status(SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &size));
    } else {
      const auto sent = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      last = status_of(sent);
      size = static_cast<std::size_t>(std::max<ssize_t>(sent, 0));
    }
    if (last != status::progress)
      return last == status::blocked ? outcome : status::broken;
    from.consume(size);
    outcome = status::progress;
  }
  return outcome;
}

stream::status stream::tls_status(int returned) {
  if (returned == 1)
    return status::progress;
  const int cause = SSL_get_error(tls_.get(), returned);
  if (cause == SSL_ERROR_WANT_READ || cause == SSL_ERROR_WANT_WRITE)
    return status::blocked;
  ERR_clear_error();
  return cause == SSL_ERROR_ZERO_RETURN ? status::ended : status::broken;
}

void stream::finish_sending() {
  if (pipe_)
    return close();
  if (tls_) {
    SSL_shutdown(tls_.get());
    ERR_clear_error();
    tls_.reset();
    read_needs_write_ = false;
  }
  ::shutdown(socket_.get(), SHUT_WR);
}

bool stream::discard() {
  char sink[least_room];
  const auto last = status_of(::recv(socket_.get(), sink, sizeof sink, 0));
  return last == status::progress || last == status::blocked;
}

void stream::close() {
  if (pipe_)
    std::exchange(pipe_, nullptr)->is_ended = true;
  tls_.reset();
  socket_ = {};
}

} // namespace troupe::net
