#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/grpc/client_call.hpp"

#include <grpcpp/generic/generic_stub.h>

namespace troupe::grpc_driver {

/// One request and its reply, as a single batch on a completion queue. A reactor would cross
/// threads for each of its steps.
class unary_call final : public client_call, public asked {
public:
  using client_call::client_call;

  /// It keeps `self` until gRPC is done with it.
  void start(std::shared_ptr<unary_call> self, const std::shared_ptr<::grpc::Channel>& over,
             const message& request);
  task<> read(message& reply) override;

private:
  static ::grpc::CompletionQueue& queue();
  void on_done();

  std::shared_ptr<loop> home_ = loop::here().shared_from_this();
  std::shared_ptr<unary_call> self_;
  condition changed_;
  ::grpc::ByteBuffer reply_;
  ::grpc::Status arrived_;
};

} // namespace troupe::grpc_driver
