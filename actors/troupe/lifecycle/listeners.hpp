#pragma once

#include "troupe/lifecycle/status.hpp"
#include "troupe/net/listener.hpp"

namespace troupe {

/// The listening sockets that a unit's instances share. Any thread may call it.
class listeners {
public:
  /// The same for the same protocol and address. Nothing is bound until it is joined.
  std::shared_ptr<net::listener> at(protocol spoken, const net::address& wanted,
                                    std::shared_ptr<const descriptor> inherited = nullptr);

  /// The first for that protocol; null if there is none.
  std::shared_ptr<net::listener> first(protocol spoken) const;

  void refuse_all();

private:
  struct entry {
    protocol spoken;
    net::address wanted;
    std::shared_ptr<net::listener> shared;
  };

  mutable std::mutex mutex_;
  std::vector<entry> entries_;
};

} // namespace troupe
