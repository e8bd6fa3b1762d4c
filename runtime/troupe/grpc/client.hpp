#pragma once

#include "troupe/core/client_tls.hpp"
#include "troupe/grpc/stream.hpp"

#include <map>

namespace grpc {
class Channel;
}

namespace troupe {

struct grpc_client_options {
  std::optional<client_tls> tls = {};
  /// For a unary call. The deadline of the request that is being served ends it too, and a stream.
  duration timeout = std::chrono::seconds{10};
  /// Sent with every call.
  std::map<std::string, std::string> metadata = {};
};

namespace grpc_driver {

/// The caller's end. Its `read` throws the status if that is a failure. Destroying it cancels the
/// call.
class outbound : public duplex {
public:
  virtual task<> finish_writing() = 0;
};

/// A unary call that has been sent. Destroying it cancels the call.
class asked {
public:
  virtual ~asked() = default;

  /// Throws the status if that is a failure.
  virtual task<> read(message& reply) = 0;
};

class channel {
public:
  channel(const std::string& target, grpc_client_options options);

  std::shared_ptr<outbound> open(std::string_view service, std::string_view method) const;

  /// Sends `request` now.
  std::shared_ptr<asked> ask(std::string_view service, std::string_view method,
                             const message& request) const;

private:
  std::shared_ptr<::grpc::Channel> channel_;
  grpc_client_options options_;
};

} // namespace grpc_driver

/// A call with a stream in either direction or both. It belongs to the loop that opened it, and
/// must outlive its reads and writes. Destroying it before `read` has given the end cancels it.
template <class Request, class Reply>
class grpc_stream : public grpc_writer<Request>, public grpc_reader<Reply> {
public:
  explicit grpc_stream(std::shared_ptr<grpc_driver::outbound> call) noexcept
      : grpc_writer<Request>(*call), grpc_reader<Reply>(*call), call_(std::move(call)) {}

  task<> finish_writing() const { return call_->finish_writing(); }

private:
  std::shared_ptr<grpc_driver::outbound> call_;
};

/// Calls a gRPC server. `Service` is the class that protoc has generated. A call passes on the
/// current request's deadline, id and trace, and throws a `troupe::error` for a status other than
/// OK.
template <class Service>
class grpc_client {
public:
  /// `target` is as for gRPC, such as "users:9000". It connects for the first call.
  explicit grpc_client(const std::string& target, grpc_client_options options = {})
      : channel_(target, std::move(options)) {}

  template <class Reply>
  task<Reply> call(std::string_view method, const grpc_driver::message& request) const {
    return reply_to<Reply>(channel_.ask(Service::service_full_name(), method, request));
  }

  template <class Request, class Reply>
  grpc_stream<Request, Reply> open(std::string_view method) const {
    return grpc_stream<Request, Reply>{channel_.open(Service::service_full_name(), method)};
  }

private:
  template <class Reply>
  static task<Reply> reply_to(std::shared_ptr<grpc_driver::asked> call) {
    Reply reply;
    co_await call->read(reply);
    co_return reply;
  }

  grpc_driver::channel channel_;
};

} // namespace troupe
