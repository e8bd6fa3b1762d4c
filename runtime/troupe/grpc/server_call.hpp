#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/grpc/pump.hpp"
#include "troupe/grpc/registry.hpp"
#include "troupe/observe/status_meter.hpp"
#include "troupe/observe/telemetry.hpp"

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

namespace troupe::grpc_driver {

using server_reactor = ::grpc::ServerBidiReactor<::grpc::ByteBuffer, ::grpc::ByteBuffer>;

/// One call of any shape, which on the wire are all streams both ways. It keeps itself until gRPC
/// is done with it.
class server_call final : public pump<server_reactor>,
                          public served,
                          public std::enable_shared_from_this<server_call> {
public:
  /// On a thread of gRPC; all else is for `home`.
  static std::shared_ptr<server_call>
  make(std::shared_ptr<loop> home, ::grpc::CallbackServerContext& context, std::string path);
  server_call(std::shared_ptr<loop> home, ::grpc::CallbackServerContext& context, std::string path);

  const std::string& path() const noexcept { return path_; }
  bool is_waiting() const noexcept { return !running_ && !is_finished_; }
  bool is_streaming() const noexcept { return running_ && !is_unary_; }
  bool is_running() const noexcept { return running_ != nullptr; }

  /// It may wait for `limit` at most. `on_over` runs once its answer has gone out and no handler
  /// runs.
  void admit(status_meter& meter, duration limit, callback on_over);
  void run(const grpc_registry::method& method, task_group& handlers, const telemetry& outputs);

  /// Answers, unless that has been done. Any thread may call it before `admit`.
  void finish(const std::optional<error>& failure);

  /// Call it once the handler has been abandoned.
  void give_up();

  task<bool> read(message& into) override;
  task<> write(const message& sent) override;
  void reply(const message& sent) override { reply_ = serialized(sent); }
  std::optional<std::string_view> metadata(std::string_view name) const override;

private:
  void OnCancel() override;
  void OnDone() override;

  task<> transmit_or_throw(::grpc::ByteBuffer bytes);
  void on_handler_done(const std::exception_ptr& failure, const logger& log);
  void note_over();

  /// Only until it is finished.
  ::grpc::CallbackServerContext& context_;
  std::string path_;
  std::map<std::string, std::string, std::less<>> metadata_;
  time_point began_;
  time_point callers_deadline_;
  time_point deadline_ = never;
  std::shared_ptr<server_call> self_;
  std::optional<timer> alarm_;
  status_meter* meter_ = nullptr;
  callback on_over_;
  fiber_ptr running_;
  span trace_;
  std::optional<::grpc::ByteBuffer> reply_;
  bool is_unary_ = true;
  bool is_finished_ = false;
  /// Its status has gone out, or never will.
  bool is_done_ = false;
  bool is_caller_gone_ = false;
};

} // namespace troupe::grpc_driver
