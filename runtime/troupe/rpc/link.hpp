#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/rpc/wire.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace troupe::rpc {

/// What has become of one attempt at a call.
struct answer {
  enum class fate : std::uint8_t {
    /// The deadline came first.
    late,
    replied,
    /// Certainly not run.
    unrun,
    lost,
  };

  fate end = fate::late;
  payload reply = {};
  /// What the callee has said, if it was an error.
  std::optional<error> failure = {};

  static answer of(const frame& response);
};

/// A caller's connection, which any number of calls share.
class link final : public wire {
public:
  enum class news : std::uint8_t {
    /// It has not answered a heartbeat in time. Its calls still wait.
    silent,
    heard,
    /// It takes no further call.
    ended,
  };

  /// `tell` is dropped after `ended`.
  link(loop& home, net::stream opened, std::size_t max_frame,
       unique_function<void(news, std::string_view)> tell);

  /// Call it once it is shared. With `doubted`, it counts as silent until it has answered a
  /// heartbeat.
  void start(bool doubted);

  /// Returns when a oneway call has been written. The caller keeps the link alive.
  task<answer> call(frame request, time_point deadline);

  /// Takes no further call, and closes once it has none.
  void retire();

private:
  struct pending {
    /// What `written` will be when the request has gone.
    std::uint64_t sent_by;
    bool is_oneway;
    answer outcome = {};
    condition changed = {};
  };

  void on_frame(const frame& arrived) override;
  void on_progress() override;
  void on_closed(std::string_view cause) override;

  void on_tick();
  void send_heartbeat();
  void end(std::string_view cause);
  void settle(std::uint64_t sequence, answer outcome);
  void settle_all(bool none_has_run);

  unique_function<void(news, std::string_view)> tell_;
  boost::unordered_flat_map<std::uint64_t, pending*> pending_;
  std::vector<std::uint64_t> oneways_;
  std::uint64_t next_sequence_ = 0;
  timer tick_;
  /// When the heartbeat went out that has not been answered.
  time_point asked_at_ = never;
  bool has_said_hello_ = false;
  bool is_silent_ = false;
  bool is_in_use_ = false;
};

} // namespace troupe::rpc
