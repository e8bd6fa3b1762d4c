#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/net/address.hpp"

#include <atomic>
#include <mutex>
#include <vector>

namespace troupe::net {

/// One listening socket, shared by acceptors on any number of loops. It is open from when the first
/// joins until the last leaves. Any thread may call it.
class listener {
public:
  /// How busy one acceptor is.
  using load = std::atomic<std::size_t>;

  explicit listener(address wanted) : wanted_(std::move(wanted)) {}

  /// Returns the socket. Throws, naming the cause, if the address cannot be listened on.
  int join(const load& member);

  /// The last to leave gets the socket, to take what is waiting on it and close it.
  descriptor leave(const load& member);

  /// The lowest load among the members.
  std::size_t lightest() const;

  /// Refuses further connections even though a member is stuck and cannot leave.
  void refuse_all();

  /// The address with its real port, once the socket has been opened.
  std::optional<address> bound() const;

private:
  address wanted_;
  mutable std::mutex mutex_;
  descriptor socket_;
  std::optional<address> bound_;
  std::vector<const load*> members_;
};

} // namespace troupe::net
