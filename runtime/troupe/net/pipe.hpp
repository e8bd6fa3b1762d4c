#pragma once

#include <deque>
#include <string>

namespace troupe::net {

/// A connection in memory, for a simulation. All that its client sends is there from the start.
struct pipe {
  /// The server gets one with each read.
  std::deque<std::string> requests;
  std::string replies = {};
  /// The server has closed it.
  bool is_ended = false;
};

} // namespace troupe::net
