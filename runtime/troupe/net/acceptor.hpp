#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/net/listener.hpp"
#include "troupe/observe/logger.hpp"

namespace troupe::net {

/// Takes one loop's share of a listener's connections. An acceptor with more load than another
/// leaves a new connection to that one, but only for a moment, since the other may be stuck.
class acceptor {
public:
  /// Throws if the address cannot be listened on.
  acceptor(loop& home, std::shared_ptr<listener> source, logger log,
           unique_function<void(descriptor)> on_connection);
  ~acceptor();

  void set_load(std::size_t load) noexcept { load_.store(load, std::memory_order_relaxed); }

  /// Accepts no more. The last acceptor first takes the connections that are waiting, which closing
  /// the socket would reset.
  void close();

private:
  void on_ready();
  bool accept_one();

  loop& home_;
  std::shared_ptr<listener> source_;
  logger log_;
  unique_function<void(descriptor)> on_connection_;
  listener::load load_ = 0;
  int socket_;
  io_watch watch_;
  timer resume_;
  time_point yielding_since_ = never;
  time_point last_yield_;
  time_point quiet_until_;
};

} // namespace troupe::net
