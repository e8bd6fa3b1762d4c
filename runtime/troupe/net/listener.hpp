#pragma once

#include "troupe/core/function.hpp"
#include "troupe/net/address.hpp"
#include "troupe/net/arrival.hpp"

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
  /// One acceptor.
  struct member {
    /// For its own loop, and for a simulation.
    unique_function<void(arrival)> take;
    std::atomic<std::size_t> load = 0;
  };

  /// Given a socket that is `inherited` from a service manager, it uses that instead of binding
  /// one, and leaves it listening.
  explicit listener(address wanted, std::shared_ptr<const descriptor> inherited = nullptr)
      : wanted_(std::move(wanted)), inherited_(std::move(inherited)) {}

  /// Returns the socket. Throws, naming the cause, if the address cannot be listened on.
  /// Unless it `binds`, there is none, and only `connect` reaches the members.
  int join(const member& joining, bool binds);

  /// The last to leave gets the socket, to take what is waiting on it and close it.
  descriptor leave(const member& leaving);

  /// Where the acceptors on `home` find the watch that they share. Only they may use it.
  std::weak_ptr<accept_watch>& watch_on(const loop& home);

  /// In a simulation, hands `client` to the member with the least load. False if it is closed.
  bool connect(std::shared_ptr<pipe> client);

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
  std::vector<const member*> members_;
  bool refusing_ = false;
  std::map<const loop*, std::weak_ptr<accept_watch>> watches_;
};

} // namespace troupe::net
