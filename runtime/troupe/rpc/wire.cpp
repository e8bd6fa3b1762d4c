#include "troupe/rpc/wire.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/rpc/gzip.hpp"

namespace troupe::rpc {

namespace {

using status = net::stream::status;

constexpr std::size_t full_batch = 32;
constexpr std::size_t large_body = 32 * std::size_t{1024};

} // namespace

wire::wire(loop& home, net::stream opened, std::size_t max_frame)
    : home(home), max_frame(max_frame), last_read(home.now()), last_written(last_read),
      stream_(std::move(opened)),
      watch_(home, stream_.socket(), [this](io_events ready) { on_ready(ready); }) {}

void wire::send(frame sent) {
  if (!is_open() || is_lingering)
    return;
  std::string packed;
  if (sent.is_gzipped && sent.body.size() > frame::smallest_gzipped)
    packed = gzip(sent.body);
  sent.is_gzipped = !packed.empty() && packed.size() < sent.body.size();
  if (sent.is_gzipped)
    sent.body = packed;
  sent.write(output_);
  // The peer can work on these while the rest are made. A failure shows again in `advance`.
  if ((++batch_ >= full_batch || sent.body.size() >= large_body) && !watch_.wanted().write)
    write();
  if (!std::exchange(will_write_, true))
    home.post([self = shared_from_this()] { self->advance(); });
}

void wire::on_ready(io_events ready) {
  const auto keep = shared_from_this();
  if (is_lingering) {
    if (!stream_.discard())
      close();
    return;
  }
  if (ready.read || stream_.read_needs_write()) {
    const auto last = stream_.read(input_);
    if (last == status::progress)
      last_read = home.poller().collected_at();
    peer_is_done |= last == status::ended || last == status::broken;
  }
  advance();
}

void wire::advance() {
  const auto keep = shared_from_this();
  will_write_ = true;
  try {
    // Writing may make room for the frames that had to wait.
    for (bool more = true; more && is_open() && !is_lingering;) {
      const bool was_stopped = take_frames();
      flush();
      more = was_stopped && wants_frames();
    }
  } catch (const error& failure) {
    close(failure.message());
  }
  will_write_ = false;
  shrink(net::buffer::large);
  if (is_open() && !is_lingering &&
      !watch_.want({.read = !peer_is_done && wants_frames(),
                    .write = !output_.empty() || stream_.read_needs_write()}))
    close();
  if (is_open())
    on_progress();
}

/// Returns whether it has stopped because no more are wanted.
bool wire::take_frames() {
  while (is_open() && wants_frames()) {
    auto next = frame::parse(input_.view(), max_frame);
    if (!next || home.is_halted())
      return false;
    const auto size = next->size();
    std::string expanded;
    if (next->is_gzipped && !next->body.empty())
      next->body = expanded = gunzip(next->body, max_frame);
    on_frame(*next);
    input_.consume(size);
  }
  return true;
}

status wire::write() {
  batch_ = 0;
  const auto before = output_.size();
  const auto last = stream_.write(output_);
  written += before - output_.size();
  if (last == status::progress)
    last_written = home.now();
  return last;
}

void wire::flush() {
  if (output_.empty() || !is_open() || write() != status::broken)
    return;
  // The peer's last words may tell which calls it has not run.
  if (stream_.read(input_) == status::progress)
    take_frames();
  close();
}

void wire::close(std::string_view cause) {
  if (!is_open())
    return;
  const auto keep = shared_from_this();
  watch_.want({});
  stream_.close();
  on_closed(cause);
}

void wire::linger() {
  is_lingering = true;
  last_written = home.now();
  stream_.finish_sending();
  if (peer_is_done || !watch_.want({.read = true}))
    close();
}

} // namespace troupe::rpc
