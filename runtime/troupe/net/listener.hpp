#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/net/address.hpp"

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace troupe {
class loop;
}

namespace troupe::net {

class accept_watch;

/// One listening socket, shared by acceptors on any number of loops. It is open from when the first
/// joins until the last leaves. Any thread may call it.
class listener {
public:
  /// How busy one acceptor is.
  using load = std::atomic<std::size_t>;

  /// Given a socket that is `inherited` from a service manager, it uses that instead of binding
  /// one, and leaves it listening.
  explicit listener(address wanted, std::shared_ptr<const descriptor> inherited = nullptr)
      : wanted_(std::move(wanted)), inherited_(std::move(inherited)) {}

  /// Returns the socket. Throws, naming the cause, if the address cannot be listened on.
  int join(const load& member);

  /// The last to leave gets the socket, to take what is waiting on it and close it.
  descriptor leave(const load& member);

  /// Where the acceptors on `home` find the watch that they share. Only they may use it.
  std::weak_ptr<accept_watch>& watch_on(const loop& home);

  /// The lowest load among the members.
  std::size_t lightest() const;

  /// Refuses further connections even though a member is stuck and cannot leave.
  void refuse_all();

  /// The address with its real port, once the socket has been opened.
  std::optional<address> bound() const;

private:
  address wanted_;
  std::shared_ptr<const descriptor> inherited_;
  mutable std::mutex mutex_;
  descriptor socket_;
  std::optional<address> bound_;
  std::vector<const load*> members_;
  std::map<const loop*, std::weak_ptr<accept_watch>> watches_;
};

} // namespace troupe::net
