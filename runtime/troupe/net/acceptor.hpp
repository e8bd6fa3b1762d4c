#pragma once

#include "troupe/core/function.hpp"
#include "troupe/net/listener.hpp"
#include "troupe/observe/logger.hpp"

namespace troupe::net {

/// Takes one server's share of a listener's connections: each goes to the acceptor with the least
/// load. One on another loop is waited for only for a moment, since that loop may be stuck.
class acceptor {
public:
  /// Throws if the address cannot be listened on.
  acceptor(loop& home, std::shared_ptr<listener> source, const logger& log,
           unique_function<void(descriptor)> on_connection);
  ~acceptor();

  void set_load(std::size_t load) noexcept { load_.store(load, std::memory_order_relaxed); }

  /// Accepts no more. The last acceptor first takes the connections that are waiting, which closing
  /// the socket would reset.
  void close();

private:
  friend accept_watch;

  descriptor leave();

  std::shared_ptr<listener> source_;
  unique_function<void(descriptor)> on_connection_;
  listener::load load_ = 0;
  /// Null once it has left.
  std::shared_ptr<accept_watch> watch_;
};

} // namespace troupe::net
