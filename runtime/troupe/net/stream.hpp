#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/net/arrival.hpp"
#include "troupe/net/buffer.hpp"

#include <cstdint>
#include <optional>
#include <string>

struct ssl_st;

namespace troupe::net {

class tls_context;

/// One end of a connection, plain or TLS. It never blocks, and never raises SIGPIPE.
class stream {
public:
  enum class status : std::uint8_t {
    /// Some bytes were moved.
    progress,
    blocked,
    /// The peer will send no more, but may still be reading.
    ended,
    broken,
  };

  /// The server's end. `tls` is null for plain TCP, and a pipe is always plain.
  stream(arrival accepted, const tls_context* tls);

  /// The client's end, of a connection to `host`.
  stream(descriptor socket, const tls_context* tls, const std::string& host);

  /// Takes a client's TLS handshake further, and returns what it waits for; empty once it is done.
  /// Throws `unreachable`, or `unauthorized` if the server's certificate is refused.
  std::optional<io_events> shake_hands();

  /// Appends some of what has arrived. Whatever it leaves makes the socket readable.
  status read(buffer& into);

  /// Sends and consumes as much as the socket takes.
  status write(buffer& from);

  /// Whether the last `read` needs the socket to become writable, as a TLS handshake may.
  bool read_needs_write() const noexcept { return read_needs_write_; }

  /// Tells the peer that nothing more will be sent. That closes a pipe.
  void finish_sending();

  /// Reads and drops what has arrived. False once the peer is done.
  bool discard();

  void close();
  bool is_open() const noexcept { return socket_ || pipe_; }
  /// A pipe has no socket to become readable, so its reader has to ask.
  bool pipe_has_more() const noexcept { return pipe_ && !pipe_->requests.empty(); }
  /// Negative for a pipe.
  int socket() const noexcept { return socket_.get(); }

private:
  status read_pipe(buffer& into);
  status read_tls(buffer& into);
  status tls_status(int returned);

  descriptor socket_;
  std::shared_ptr<pipe> pipe_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  bool read_needs_write_ = false;
};

} // namespace troupe::net
