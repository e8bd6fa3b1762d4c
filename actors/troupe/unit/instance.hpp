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
  class keeper {
  public:
    /// It may destroy the instance.
    virtual void on_stopped() = 0;

  protected:
    ~keeper() = default;
  };

  instance(std::shared_ptr<troupe::seat> place, keeper& owner);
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
  std::shared_ptr<const void> settings();
  const std::shared_ptr<scope>& users_scope() const noexcept { return scope_; }
  job_runner& jobs() { return gear().jobs; }
  block_set& blocks() { return gear().blocks; }
  component_holds& holds() { return gear().holds; }
  unit_metrics& metrics() { return gear().metrics; }
  http::client& http_client();
  task<troupe::provider> provider(std::string service);

  /// Null unless it is a singleton.
  const candidacy* office() const noexcept { return gear_ ? gear_->office.get() : nullptr; }

private:
  /// What only some instances need while they run, so that it is made on first use.
  struct equipment {
    equipment(troupe::seat& place, const std::shared_ptr<scope>& owner);
    ~equipment();

    task_group requests;
    job_runner jobs;
    block_set blocks;
    component_holds holds;
    unit_metrics metrics;
    std::unique_ptr<http::client> http_client;
    std::vector<task_function> closers;
    std::unique_ptr<service_offer> offer;
    std::unique_ptr<candidacy> office;
    std::vector<std::shared_ptr<rpc::provider_hold>> providers;
    std::unique_ptr<troupe::ready_check> ready_check;
  };

  // instance.cpp
  equipment& gear();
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
  keeper& keeper_;
  std::shared_ptr<scope> scope_;
  /// Only the loop changes it, so only other threads lock to read it.
  std::shared_ptr<const void> settings_;
  troupe::env env_{*this};

  task_group hooks_;
  task_group asks_;
  std::unique_ptr<equipment> gear_;
  /// Only while `startup` is suspended.
  std::unique_ptr<timer> start_timer_;
  time_point start_deadline_;

  std::unique_ptr<unit> object_;
  std::unique_ptr<mailbox> mailbox_;

  std::string stop_reason_;
  /// Whether `shutdown` is owed.
  bool started_ = false;
  bool failed_ = false;
  bool owes_reconfigure_ = false;
  bool reconfiguring_ = false;
  bool stopping_ = false;
  bool timers_run_ = false;
  bool owns_settings_ = false;
};

} // namespace troupe
