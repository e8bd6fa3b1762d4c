#pragma once

#include "troupe/http/router.hpp"
#include "troupe/rpc/methods.hpp"
#include "troupe/unit/worker.hpp"

namespace troupe {

class grpc_registry;

/// The hooks that a service has beyond those of a worker.
class service_hooks {
public:
  /// Registers routes and middleware. Runs before `startup`; the port is bound only if there is a
  /// route, and requests wait until the service is ready.
  virtual void routes(http::router& /*http*/) {}

  /// Registers RPC methods, likewise. Callers in this process reach them even with no `rpc`
  /// address.
  virtual void methods(rpc::methods& /*rpc*/) {}

  /// Registers gRPC methods, likewise; see <troupe/grpc/grpc.hpp>. Runs only with a `grpc` address.
  virtual void grpc_methods(grpc_registry& /*grpc*/) {}

protected:
  ~service_hooks() = default;
};

/// A worker that also serves requests.
template <class Settings = no_settings>
class service : public worker<Settings>, public service_hooks {};

} // namespace troupe
