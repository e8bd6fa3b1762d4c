#pragma once

#include "troupe/http/router.hpp"
#include "troupe/unit/worker.hpp"

namespace troupe {

/// The hooks that a service has beyond those of a worker.
class service_hooks {
public:
  /// Registers routes and middleware. Runs before `startup`; the port is bound only if there is a
  /// route, and requests wait until the service is ready.
  virtual void routes(http::router& /*http*/) {}

protected:
  ~service_hooks() = default;
};

/// A worker that also serves requests.
template <class Settings = no_settings>
class service : public worker<Settings>, public service_hooks {};

} // namespace troupe
