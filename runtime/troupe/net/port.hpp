#pragma once

#include "troupe/core/error.hpp"

#include <cstddef>

namespace troupe::net {

/// For a request that no instance will be there to take.
inline error service_stopping() {
  return unavailable("the service is stopping, or has failed to start");
}

/// A server of any protocol, as the stop sequence of its unit sees it. It belongs to one loop, and
/// outlives restarts of the service behind it.
class port {
public:
  virtual ~port() = default;

  /// Has new requests wait for the next instance.
  virtual void hold() = 0;

  /// Stops accepting. Requests that have begun are answered, and connections are then closed.
  virtual void close() = 0;
  virtual bool drained() const noexcept = 0;

  /// Answers for every running handler. Call it once they have been abandoned.
  virtual void give_up_handlers() = 0;

  /// Closes the connections on which no handler runs. Returns how many were in mid-message.
  virtual std::size_t drop_connections() = 0;
};

} // namespace troupe::net
