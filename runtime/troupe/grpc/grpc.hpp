#pragma once

#include "troupe/grpc/client.hpp"
#include "troupe/grpc/registry.hpp"
#include "troupe/rpc/grpc_port.hpp"

namespace troupe {

/// Lets services have a `grpc` address: `app.use<troupe::grpc>()`.
struct grpc {
  static std::unique_ptr<grpc_port> make_port(grpc_setting setting);
};

} // namespace troupe
