#pragma once

#include "troupe/http_client/client.hpp"
#include "troupe/unit/block_set.hpp"
#include "troupe/unit/candidacy.hpp"
#include "troupe/unit/component_holds.hpp"
#include "troupe/unit/job_runner.hpp"
#include "troupe/unit/mailbox.hpp"
#include "troupe/unit/ready_check.hpp"
#include "troupe/unit/unit_metrics.hpp"

namespace troupe {

/// One life of a unit's object, from `init` to `stopped`, and all that the object has started. It
/// belongs to the seat's loop. If `has_abandoned`, it must never be destroyed.
class instance {
public:
  /// `on_stopped` may destroy the instance.
  instance(std::shared_ptr<troupe::seat> place, callback on_stopped);
  ~instance();

  // -- for the actor ----------------------------------------------------------------------------

  /// Makes the object, has it register its handlers, and binds the port.
  void prepare();
  void begin(const msg::begin& order);

  /// Stops within the seat's budget, which may have shrunk since the last call.
  void retire(std::string reason);

  /// Takes the seat's settings, unless it is stopping.
  void take_settings();

  void on_block_down(const caf::down_msg& down);
  bool has_abandoned() const noexcept { return scope_->has_abandoned(); }

  // -- for the object ---------------------------------------------------------------------------

  /// The instance whose object this thread is making, once; null if there is none.
  static instance* take_constructing() noexcept { return std::exchange(constructing_, nullptr); }

  void fail(const error& cause);
  void add_closer(task_function close);
  bool is_stopping() const noexcept { return stopping_; }

  troupe::seat& seat() const noexcept { return *seat_; }
  troupe::env& env() noexcept { return env_; }
  /// From any thread.
  std::shared_ptr<const void> settings() const;
  const std::shared_ptr<scope>& users_scope() const noexcept { return scope_; }
  job_runner& jobs() noexcept { return jobs_; }
  block_set& blocks() noexcept { return blocks_; }
  component_holds& holds() noexcept { return holds_; }
  unit_metrics& metrics() noexcept { return metrics_; }
  http::client& http_client();
  task<troupe::provider> provider(std::string service);

  /// Null unless it is a singleton.
  const candidacy* office() const noexcept { return office_.get(); }

private:
  // instance.cpp
  void run_startup(time_point deadline);
  void step_down(time_point deadline);
  void stop_unasked(time_point deadline, std::string reason);
  void on_started(const std::exception_ptr& failure);
  void become_ready();
  void run_command();
  void reconfigure();
  error start_timed_out() const;

  // stop_sequence.cpp
  void begin_stop(std::string reason);
  task<> stop();
  task<> end_blocks();
  task<> drain_requests();
  task<> await_cycle();
  task<> drain_messages();
  task<> run_closers();
  task<> run_hook(const char* what, task_function hook, mark limit, time_point sooner = never);
  task<> await(task_group& group, mark limit, time_point sooner = never);
  task<> cut_short(task_group& group);
  void destroy_object();
  void leave_cluster();

  static inline thread_local instance* constructing_ = nullptr;

  std::shared_ptr<troupe::seat> seat_;
  callback on_stopped_;
  std::shared_ptr<scope> scope_;
  /// Only the loop changes it, so only other threads lock to read it.
  std::shared_ptr<const void> settings_;
  mutable std::mutex settings_mutex_;
  troupe::env env_{*this};
  task_group hooks_;
  task_group requests_;
  task_group asks_;
  job_runner jobs_;
  block_set blocks_;
  component_holds holds_;
  unit_metrics metrics_{*seat_};
  std::unique_ptr<http::client> http_client_;
  std::vector<task_function> closers_;
  timer start_timer_;
  time_point start_deadline_;
  std::unique_ptr<unit> object_;
  std::unique_ptr<mailbox> mailbox_;
  std::unique_ptr<service_offer> offer_;
  std::unique_ptr<candidacy> office_;
  std::vector<std::shared_ptr<rpc::provider_hold>> providers_;
  std::unique_ptr<ready_check> ready_check_;
  std::string stop_reason_;
  /// Whether `shutdown` is owed.
  bool started_ = false;
  bool failed_ = false;
  bool owes_reconfigure_ = false;
  bool reconfiguring_ = false;
  bool stopping_ = false;
};

} // namespace troupe
