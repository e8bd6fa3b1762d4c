#pragma once

#include "troupe/grpc/client.hpp"
#include "troupe/grpc/conversions.hpp"
#include "troupe/observe/span.hpp"

#include <grpcpp/client_context.h>

namespace troupe::grpc_driver {

/// What a caller keeps of a call of any shape. It belongs to one loop.
class client_call {
public:
  /// Passes on the current request's id and trace, and its deadline unless `timeout` ends sooner.
  client_call(std::string path, const grpc_client_options& options, duration timeout);

  /// Cancels it, unless it has ended.
  void abandon();

protected:
  void note_end(::grpc::Status status);
  bool has_ended() const noexcept { return status_.has_value(); }

  /// Call it once it has ended.
  void throw_failure() const;

  const std::string path;
  ::grpc::ClientContext context;

private:
  std::optional<::grpc::Status> status_;
  span trace_;
};

} // namespace troupe::grpc_driver
