#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/http/probes.hpp"
#include "troupe/net/listener.hpp"
#include "troupe/net/port.hpp"
#include "troupe/net/tls_options.hpp"
#include "troupe/observe/telemetry.hpp"

#include <functional>

// All that a unit knows of gRPC, so that only a program that uses it links it.

namespace troupe {

class grpc_registry;

/// Each applies to one instance of a service.
struct grpc_limits {
  /// For a unary call, unless the caller allows less. A stream has only its caller's deadline.
  duration request_timeout = std::chrono::seconds{10};
  byte_size max_message{std::size_t{4} << 20};
  std::size_t max_requests = 10'000;
};
BOOST_DESCRIBE_STRUCT(grpc_limits, (), (request_timeout, max_message, max_requests))

/// Where and how to serve gRPC: in config, an address or a table.
struct grpc_endpoint {
  required<net::address> listen;
  std::optional<net::tls_files> tls;
  grpc_limits limits;

  void read(const codec::reader& in);
  codec::outline outline() const;
};

/// One instance's gRPC server.
class grpc_port : public net::port {
public:
  /// Has `fill` register an instance's methods, which last as long as what is returned; null if
  /// there are none. With the first, it listens or throws.
  virtual std::shared_ptr<const grpc_registry>
  enroll(const unique_function<void(grpc_registry&)>& fill) = 0;

  /// Both must last until `hold` has been called and `handlers` is empty.
  virtual void serve(const grpc_registry& methods, task_group& handlers) = 0;
};

struct grpc_setting {
  grpc_endpoint options;
  std::shared_ptr<net::listener> source;
  std::shared_ptr<const http::probes> process;
  telemetry outputs;
  /// Notified when the port has drained.
  condition& changed;
};

using grpc_port_maker = std::unique_ptr<grpc_port> (*)(grpc_setting);

} // namespace troupe
