#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/net/pipe.hpp"

#include <memory>

namespace troupe::net {

/// A connection that has just been accepted: a socket or a pipe.
struct arrival {
  descriptor socket = {};
  std::shared_ptr<pipe> memory = nullptr;
  /// It has taken one of the descriptors that the process keeps in reserve, so it is to be refused
  /// and closed.
  bool is_surplus = false;
};

} // namespace troupe::net
