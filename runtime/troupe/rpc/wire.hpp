#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/net/stream.hpp"
#include "troupe/rpc/frame.hpp"

namespace troupe::rpc {

/// Either end of a connection, as frames. What is sent in one turn of the loop goes out
/// together.
class wire : public std::enable_shared_from_this<wire> {
public:
  wire(const wire&) = delete;
  wire& operator=(const wire&) = delete;
  virtual ~wire() = default;

  bool is_open() const noexcept { return stream_.is_open(); }

protected:
  wire(loop& home, net::stream opened, std::size_t max_frame);

  /// Its body has been expanded, and lasts until this returns.
  virtual void on_frame(const frame& arrived) = 0;

  /// Whether `on_frame` may be called now. Call `advance` when that has become true.
  virtual bool wants_frames() const noexcept { return true; }

  /// Runs after each batch of reading or writing, while it is open.
  virtual void on_progress() = 0;

  /// Runs once. `cause` is empty unless there is a failure to name.
  virtual void on_closed(std::string_view cause) = 0;

  /// Compresses a large body if the frame says gzip.
  void send(frame sent);

  /// Hands on the frames that have arrived, and writes.
  void advance();
  /// The same, after reading what has arrived unnoticed.
  void catch_up() { on_ready({.read = true}); }
  void close(std::string_view cause = {});

  /// Tells the peer that nothing follows, and drops what it still sends until it has closed too.
  /// Closing at once would reset the connection, and with it the replies that are not read yet.
  void linger();

  std::size_t unsent() const noexcept { return output_.size(); }
  std::size_t unhandled() const noexcept { return input_.size(); }
  std::size_t input_capacity() const noexcept { return input_.capacity(); }
  std::size_t output_capacity() const noexcept { return output_.capacity(); }
  /// Gives back the buffers that are empty and larger than that.
  void shrink(std::size_t kept) noexcept {
    input_.shrink(kept);
    output_.shrink(kept);
  }
  /// Forgets a frame that has arrived in part. No further frame may be wanted.
  void drop_input() noexcept { input_ = {}; }
  int socket() const noexcept { return stream_.socket(); }

  loop& home;
  const std::size_t max_frame;
  /// What was read last had arrived by then.
  time_point last_read;
  time_point last_written;
  /// How many bytes the kernel has taken.
  std::uint64_t written = 0;
  /// The peer will send no more, but may still be reading.
  bool peer_is_done = false;
  bool is_lingering = false;

private:
  void on_ready(io_events ready);
  bool take_frames();
  net::stream::status write();
  void flush();

  net::stream stream_;
  io_watch watch_;
  net::buffer input_;
  net::buffer output_;
  /// Frames since the last write.
  std::size_t batch_ = 0;
  /// An `advance` is running or posted, and will write.
  bool will_write_ = false;
};

} // namespace troupe::rpc
