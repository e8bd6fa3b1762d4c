#pragma once

#include "troupe/backend/meter.hpp"
#include "troupe/core/condition.hpp"

namespace troupe::backend {

class connection;
class lane;

/// One request and its reply, in the caller's frame. A driver derives from it. Destroying it gives
/// it up: it is not sent if it has not been, and otherwise its reply is dropped.
class call : public boost::intrusive::list_base_hook<
                 boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
public:
  enum class purpose : std::uint8_t { request, ping, reservation };

  explicit call(purpose wanted = purpose::request) noexcept : purpose_(wanted) {}
  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call();

  /// Its name in a trace; empty to leave it out of traces and metrics.
  std::string_view operation;
  /// Whether it can take no effect if its reply is lost, like a read.
  bool harmless = false;
  /// Whether, once sent, it is awaited even if its caller is cancelled or the request's deadline
  /// passes.
  bool shielded = false;
  /// Added to the component's timeout.
  duration extra_time{};

  /// Waits for the call once it is started, and throws why it failed.
  task<> finished();

  /// Only waits, and can be tried again. False if `limit` came first.
  task<bool> wait(time_point limit, condition::on_cancel policy = condition::on_cancel::raise);

  /// Throws why it failed. If it has not ended, it is given up as too late.
  void conclude();

  time_point deadline() const noexcept { return deadline_; }
  bool is_sent() const noexcept { return sent_on_ != nullptr; }

private:
  friend connection;
  friend lane;
  friend class pool;

  void end(std::exception_ptr failure = {});
  void leave() noexcept;

  purpose purpose_;
  bool ended_ = false;
  /// Null unless it is queued or sent.
  lane* lane_ = nullptr;
  connection* sent_on_ = nullptr;
  time_point deadline_ = never;
  std::exception_ptr failure_;
  condition changed_;
  std::optional<meter::reading> reading_;
  /// What a reservation has been given.
  std::weak_ptr<connection> reserved_;
  lane* reserved_by_ = nullptr;
};

} // namespace troupe::backend
