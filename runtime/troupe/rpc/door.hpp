#pragma once

#include "troupe/rpc/dispatcher.hpp"

namespace troupe::rpc {

/// The way to one instance for callers in its own process.
struct door {
  std::shared_ptr<loop> home;
  location place;
  /// Only for `home`; null once the door is shut.
  dispatcher* calls = nullptr;
  /// False between two instances.
  std::atomic<bool> is_serving = false;
};

} // namespace troupe::rpc
