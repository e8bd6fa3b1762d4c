#include "troupe/grpc/client.hpp"

#include "troupe/core/request_context.hpp"
#include "troupe/core/text.hpp"
#include "troupe/grpc/pump.hpp"
#include "troupe/observe/span.hpp"

#include <fmt/format.h>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

namespace troupe::grpc_driver {
namespace {

using client_reactor = ::grpc::ClientBidiReactor<::grpc::ByteBuffer, ::grpc::ByteBuffer>;

/// It keeps itself until gRPC is done with it.
class client_call final : public pump<client_reactor>, public outbound {
public:
  explicit client_call(const std::string& path)
      : pump(loop::here().shared_from_this()), path_(path) {}

  void start(std::shared_ptr<client_call> self, const std::shared_ptr<::grpc::Channel>& over,
             const grpc_client_options& options, const message* only) {
    const auto& request = request_context::current();
    const auto now = home->now();
    const auto deadline =
        std::min(request.deadline, only != nullptr ? after(now, options.timeout) : never);
    if (deadline != never)
      context_.set_deadline(std::chrono::system_clock::now() +
                            std::min<duration>(deadline - now, std::chrono::years{10}));
    for (const auto& [name, value] : options.metadata)
      context_.AddMetadata(name, value);
    if (!request.id.text().empty())
      context_.AddMetadata("x-request-id", std::string{request.id.text()});
    if (request.trace) {
      trace_ = span{request.trace, std::string_view{path_}.substr(1), span_kind::client};
      trace_.set("rpc.system", "grpc");
      context_.AddMetadata("traceparent", trace_.context().traceparent());
    }
    if (only != nullptr)
      out.bytes = serialized(*only);
    self_ = std::move(self);
    ::grpc::GenericStub{over}.PrepareBidiStreamingCall(&context_, path_, {}, this);
    if (only != nullptr)
      StartWriteLast(&out.bytes, {});
    // Until it is removed, gRPC is not done, so reads and writes may still be started.
    AddHold();
    StartCall();
  }

  task<bool> read(message& into) override {
    if (co_await receive(into))
      co_return true;
    release();
    co_await changed.until([this] { return status_.has_value(); });
    if (!status_->ok())
      throw error_of(*status_, context_.GetServerTrailingMetadata());
    co_return false;
  }

  task<> write(const message& sent) override { return transmit_or_throw(serialized(sent)); }

  task<> finish_writing() override {
    co_await changed.until([this] { return !out.is_busy; });
    if (!std::exchange(out.has_ended, true))
      StartWritesDone();
  }

  void abandon() {
    if (!status_)
      context_.TryCancel();
    release();
    trace_.end();
  }

private:
  task<> transmit_or_throw(::grpc::ByteBuffer bytes) {
    if (!co_await transmit(bytes))
      throw unavailable("the stream has ended; read it to learn why");
  }

  void release() {
    in.has_ended = out.has_ended = true;
    if (std::exchange(is_held_, false))
      RemoveHold();
  }

  void OnDone(const ::grpc::Status& status) override {
    std::shared_ptr {
      home
    } -> post([self = std::move(self_), status] {
      self->status_ = status;
      if (!status.ok())
        self->trace_.fail("");
      self->changed.notify();
    });
  }

  std::string path_;
  ::grpc::ClientContext context_;
  std::shared_ptr<client_call> self_;
  std::optional<::grpc::Status> status_;
  span trace_;
  bool is_held_ = true;
};

/// gRPC would abort the process.
void check_metadata(std::string_view name, std::string_view value) {
  const auto in_name = [](char c) {
    return (is_alphanumeric(c) && c == ascii_lower(c)) || c == '-' || c == '_' || c == '.';
  };
  if (name.empty() || !std::ranges::all_of(name, in_name) ||
      !(name.ends_with("-bin") ||
        std::ranges::all_of(value, [](char c) { return c >= ' ' && c <= '~'; })))
    throw std::invalid_argument{fmt::format(
        "the metadata {} needs a name in lower case, and printable ASCII unless that ends in -bin",
        quote(name))};
}

} // namespace

channel::channel(const std::string& target, grpc_client_options options)
    : options_(std::move(options)) {
  for (const auto& [name, value] : options_.metadata)
    check_metadata(name, value);
  const auto& tls = options_.tls;
  ::grpc::ChannelArguments arguments;
  arguments.SetLoadBalancingPolicyName("round_robin");
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  channel_ = ::grpc::CreateCustomChannel(
      target,
      tls ? ::grpc::SslCredentials(
                {pem_in(tls->ca_file), pem_in(tls->key), pem_in(tls->certificate)})
          : ::grpc::InsecureChannelCredentials(),
      arguments);
}

std::shared_ptr<outbound> channel::open(std::string_view service, std::string_view method) const {
  return start(service, method, nullptr);
}

std::shared_ptr<outbound> channel::ask(std::string_view service, std::string_view method,
                                       const message& request) const {
  return start(service, method, &request);
}

task<> channel::read_only(outbound& call, message& reply) {
  if (!co_await call.read(reply) || co_await call.read(reply))
    throw unavailable(50200, "the server did not send exactly one reply");
}

std::shared_ptr<outbound> channel::start(std::string_view service, std::string_view method,
                                         const message* only) const {
  const auto call = std::make_shared<client_call>(fmt::format("/{}/{}", service, method));
  call->start(call, channel_, options_, only);
  return {call.get(), [call](outbound*) { call->abandon(); }};
}

} // namespace troupe::grpc_driver
