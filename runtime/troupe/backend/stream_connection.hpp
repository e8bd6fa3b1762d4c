#pragma once

#include "troupe/backend/connection.hpp"
#include "troupe/net/stream.hpp"
#include "troupe/net/tls_context.hpp"

namespace troupe::backend {

/// Where a `stream_connection` goes.
struct stream_target {
  net::address server;
  std::optional<net::tls_context> tls;
};

/// A connection whose bytes the driver writes and parses itself.
class stream_connection : public connection {
public:
  task<> open(time_point deadline) final;

protected:
  explicit stream_connection(stream_target target) : target_(std::move(target)) {}

  /// Logs in, by `exchange`. It must make at least one round trip, so that the server has said all
  /// that it has to say unasked.
  virtual task<> greet(time_point deadline) = 0;

  /// Consumes the whole replies in `input`.
  virtual void parse() = 0;

  /// Sends `output`, then adds something to `input`. Only for `greet`.
  task<> exchange(time_point deadline);

  net::buffer input;
  net::buffer output;

private:
  int socket() const noexcept final { return stream_->socket(); }
  void transmit() final;
  void on_ready(io_events ready) final;
  bool read();
  void write();
  io_events interest() const noexcept;

  stream_target target_;
  std::optional<net::stream> stream_;
};

} // namespace troupe::backend
