#include "troupe/grpc/client_call.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/core/request_context.hpp"

namespace troupe::grpc_driver {

client_call::client_call(std::string path, const grpc_client_options& options, duration timeout)
    : path(std::move(path)) {
  const auto& request = request_context::current();
  const auto now = loop::here().now();
  if (const auto deadline = std::min(request.deadline, after(now, timeout)); deadline != never)
    context.set_deadline(std::chrono::system_clock::now() +
                         std::min<duration>(deadline - now, std::chrono::years{10}));
  for (const auto& [name, value] : options.metadata)
    context.AddMetadata(name, value);
  if (!request.id.text().empty())
    context.AddMetadata("x-request-id", std::string{request.id.text()});
  if (request.trace) {
    trace_ = span{request.trace, std::string_view{this->path}.substr(1), span_kind::client};
    trace_.set("rpc.system", "grpc");
    trace_.context().pass_on(
        [this](auto name, const auto& value) { context.AddMetadata(name, value); });
  }
}

void client_call::abandon() {
  if (!status_)
    context.TryCancel();
  trace_.end();
}

void client_call::note_end(::grpc::Status status) {
  if (!status.ok())
    trace_.fail("");
  status_ = std::move(status);
}

void client_call::throw_failure() const {
  if (const auto& status = status_.value(); !status.ok())
    throw error_of(status, context.GetServerTrailingMetadata());
}

} // namespace troupe::grpc_driver
