#include "troupe/backend/stream_connection.hpp"

#include "troupe/net/dial.hpp"

namespace troupe::backend {
namespace {

using status = net::stream::status;

} // namespace

task<> stream_connection::open(time_point deadline) {
  stream_.emplace(
      co_await net::dial(target_.server, target_.tls ? &*target_.tls : nullptr, deadline));
  try {
    co_await greet(deadline);
  } catch (const error& failure) {
    throw error{failure.kind(), failure.code(), target_.server.text() + ": " + failure.message()};
  }
}

task<> stream_connection::exchange(time_point deadline) {
  do {
    write();
    co_await net::until_ready(socket(), interest(), deadline);
  } while (!read());
}

void stream_connection::transmit() {
  write();
  output.shrink();
  want(interest());
}

void stream_connection::on_ready(io_events ready) {
  if ((ready.read || stream_->read_needs_write()) && read())
    parse();
  input.shrink();
  if (ready.write || stream_->read_needs_write())
    transmit();
}

bool stream_connection::read() {
  const auto last = stream_->read(input);
  if (last == status::ended || last == status::broken)
    throw unreachable("the server closed the connection");
  return last == status::progress;
}

void stream_connection::write() {
  if (stream_->write(output) == status::broken)
    throw unreachable("the server closed the connection");
}

io_events stream_connection::interest() const noexcept {
  return {.read = true, .write = !output.empty() || stream_->read_needs_write()};
}

} // namespace troupe::backend
