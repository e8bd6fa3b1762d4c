#pragma once

#include "troupe/core/function.hpp"
#include "troupe/net/listener.hpp"
#include "troupe/observe/logger.hpp"

namespace troupe::net {

/// Takes one server's share of a listener's connections: each goes to the acceptor with the least
/// load. One on another loop is waited for only for a moment, since that loop may be stuck.
///
/// An eighth of the descriptors that the process may have are a reserve for its probes, components
/// and files. A connection that takes one is surplus, and once half are gone, accepting slows down.
class acceptor {
public:
  /// Throws if the address cannot be listened on.
  acceptor(loop& home, std::shared_ptr<listener> source, const logger& log,
           unique_function<void(arrival)> on_connection);
  ~acceptor();

  /// One that is not `serving` gets connections only while no other is serving either.
  void set_load(std::size_t load, bool serving) noexcept {
    member_.load.store(load + (serving ? 0 : not_serving), std::memory_order_relaxed);
  }

  /// Accepts no more. The last acceptor first takes the connections that are waiting, which closing
  /// the socket would reset.
  void close();

private:
  friend accept_watch;
  static constexpr std::size_t not_serving = std::size_t{1} << 30;

  descriptor leave();

  std::shared_ptr<listener> source_;
  listener::member member_;
  /// Null once it has left, or if no port is bound.
  std::shared_ptr<accept_watch> watch_;
};

} // namespace troupe::net
