#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/core/function.hpp"
#include "troupe/core/time.hpp"

#include <sys/epoll.h>

#include <array>

namespace troupe {

class io_poller;
class loop;

struct io_events {
  bool read = false;
  bool write = false;

  friend bool operator==(io_events, io_events) = default;
};

/// Calls a function for as long as a descriptor is ready. An error or a hang-up counts as both
/// readable and writable. The function may destroy its watch.
///
/// Asio's own sockets are edge-triggered, so every read is followed by one that finds nothing.
/// This saves that system call, and needs no buffer while a connection is idle.
class io_watch {
public:
  /// With a negative descriptor, it never calls.
  io_watch(loop& home, int watched, unique_function<void(io_events)> on_ready);
  io_watch(const io_watch&) = delete;
  io_watch& operator=(const io_watch&) = delete;
  ~io_watch() { want({}); }

  /// Want nothing before closing the descriptor. False if the kernel refuses to watch it.
  bool want(io_events wanted) noexcept { return wanted == wanted_ || change(wanted); }
  io_events wanted() const noexcept { return wanted_; }

private:
  friend io_poller;

  bool change(io_events wanted) noexcept;

  io_poller& poller_;
  int watched_;
  io_events wanted_;
  unique_function<void(io_events)> on_ready_;
};

/// A loop's watches, as one descriptor for the loop to wait on.
class io_poller {
public:
  /// Opens it on first use; negative if that fails.
  int descriptor() noexcept;

  /// Finds the watches that are ready, without waiting. Returns whether there are any.
  bool collect() noexcept;

  /// Calls them, until `home` is halted. After an exception, call it again for the rest.
  void dispatch(const loop& home, time_point now);
  /// What the watches that are being called have to read was there by then.
  time_point collected_at() const noexcept { return collected_at_; }

private:
  friend io_watch;

  troupe::descriptor epoll_;
  std::array<epoll_event, 128> ready_{};
  std::size_t next_ = 0;
  std::size_t count_ = 0;
  time_point collected_at_;
};

} // namespace troupe
