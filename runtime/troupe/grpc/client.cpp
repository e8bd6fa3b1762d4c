#include "troupe/grpc/client.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/grpc/pump.hpp"
#include "troupe/grpc/unary_call.hpp"

#include <fmt/format.h>

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

namespace troupe::grpc_driver {
namespace {

using client_reactor = ::grpc::ClientBidiReactor<::grpc::ByteBuffer, ::grpc::ByteBuffer>;

/// It keeps itself until gRPC is done with it.
class stream_call final : public client_call, public pump<client_reactor>, public outbound {
public:
  stream_call(std::string path, const grpc_client_options& options)
      : client_call(std::move(path), options, duration::max()),
        pump(loop::here().shared_from_this()) {}

  void start(std::shared_ptr<stream_call> self, const std::shared_ptr<::grpc::Channel>& over) {
    self_ = std::move(self);
    ::grpc::GenericStub{over}.PrepareBidiStreamingCall(&context, path, {}, this);
    // Until it is removed, gRPC is not done, so reads and writes may still be started.
    AddHold();
    StartCall();
  }

  task<bool> read(message& into) override {
    if (co_await receive(into))
      co_return true;
    release();
    co_await changed.until([this] { return has_ended(); });
    throw_failure();
    co_return false;
  }

  task<> write(const message& sent) override { return transmit_or_throw(serialized(sent)); }

  task<> finish_writing() override {
    co_await changed.until([this] { return !out.is_busy; });
    if (!std::exchange(out.has_ended, true))
      StartWritesDone();
  }

  void abandon() {
    client_call::abandon();
    release();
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
    std::shared_ptr{home}->post([self = std::move(self_), status] {
      self->note_end(status);
      self->changed.notify();
    });
  }

  std::shared_ptr<stream_call> self_;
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
  const auto call = std::make_shared<stream_call>(fmt::format("/{}/{}", service, method), options_);
  call->start(call, channel_);
  return {call.get(), [call](outbound*) { call->abandon(); }};
}

std::shared_ptr<asked> channel::ask(std::string_view service, std::string_view method,
                                    const message& request) const {
  // gRPC would hold back the status behind the replies that nobody reads.
  if (const auto* known = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
          fmt::format("{}.{}", service, method));
      known != nullptr && known->server_streaming())
    throw std::invalid_argument{fmt::format("{} streams its replies, so open() it", method)};
  const auto call = std::make_shared<unary_call>(fmt::format("/{}/{}", service, method), options_,
                                                 options_.timeout);
  call->start(call, channel_, request);
  return {call.get(), [call](asked*) { call->abandon(); }};
}

} // namespace troupe::grpc_driver
