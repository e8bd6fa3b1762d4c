#pragma once

#include "troupe/core/backoff.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/unit/seat.hpp"

#include <deque>

namespace troupe {

/// Starts, restarts and retires the actors of one unit. It is part of the root, on the control
/// loop.
class supervisor {
public:
  /// Hears of changes that bear on other units.
  class listener {
  public:
    /// Whether its instances may start: empty while they have to wait.
    virtual std::optional<msg::begin> admission(const supervisor& asking) = 0;
    /// It has become available, or a start has failed, or it has been lost.
    virtual void on_health(supervisor& changed) = 0;
    virtual void on_exhausted(supervisor& failed) = 0;
    /// An instance has missed the deadline of its start or its stop, because its loop is stuck.
    virtual void on_overdue(supervisor& late, const error& cause) = 0;

  protected:
    ~listener() = default;
  };

  struct slot {
    slot(supervisor& owner, std::size_t index, loop& home, caf::actor actor);

    std::size_t index;
    loop& home;
    caf::actor actor;
    state now = state::init;
    /// What it last said that it waits for.
    std::string step;
    /// Why it failed, until it is ready again.
    std::unique_ptr<const error> failure;
    backoff delays;
    /// For its restart or, while it starts or retires, for when it is overdue.
    timer alarm;
    bool awaits_needs = false;
    /// Whether its first start has ended, one way or the other.
    bool settled = false;
    bool has_been_ready = false;
    bool retired = false;
    bool gone = false;
    /// Whether readiness has heard of it, and whether that was a problem.
    bool is_published = false;
    bool has_problem = false;
  };

  /// Spawns an actor for each instance, on the loop that `next_loop` gives. Only a `configured`
  /// unit is tried again after a failed first start.
  supervisor(pinned_actor& root, listener& events, placement place, bool configured,
             const unique_function<loop&()>& next_loop);

  void start();

  /// Lets the instances that wait for their needs go on, if they now can.
  void admit();

  /// Gives every instance the settings of `fresh`, which differs from its spec in nothing else.
  void resettle(unit_spec_ptr fresh);

  /// Stops every instance for good. Called again, it can bring the deadline forward.
  void retire(const msg::retire& order);

  void on_moved(slot& moved, const msg::moved& news);
  void on_gone(slot& ended);

  /// A singleton that waits for its election counts as started.
  void on_standing(slot& waiting);

  const unit_spec_ptr& shared_spec() const noexcept { return place_.spec; }
  const unit_spec& spec() const noexcept { return *place_.spec; }
  std::deque<slot>& slots() noexcept { return slots_; }
  const std::deque<slot>& slots() const noexcept { return slots_; }
  bool is_configured() const noexcept { return configured_; }
  bool is_retiring() const noexcept { return retiring_; }
  bool has_started() const noexcept { return started_ == slots_.size(); }
  /// Whether the first start of every instance has ended, one way or the other.
  bool is_settled() const noexcept { return settled_ == slots_.size(); }
  bool is_gone() const noexcept { return gone_ == slots_.size(); }

  /// Whether every instance has been ready, and one is now.
  bool is_available() const noexcept {
    return started_ == slots_.size() && ready_ > 0 && !retiring_;
  }
  /// Whether it will never be available again.
  bool is_lost() const noexcept { return doomed_ || retired_ == slots_.size(); }

  /// Why its first start failed, until that has succeeded.
  const std::optional<error>& start_failure() const noexcept { return start_failure_; }

  /// `cause`, as the failure of its start.
  error cannot_start(const error& cause) const;

  /// Stops counting for readiness.
  void withdraw();

private:
  void prepare(slot& fresh, const std::optional<msg::begin>& order);
  std::optional<msg::begin> release(slot& waiting, const msg::begin& order);
  void on_ready(slot& ready);
  void on_alarm(slot& due);
  void on_error(slot& failed, const error& cause);
  void on_stopped(slot& failed);
  void settle(slot& done);
  void give_up_all();
  void give_up(slot& failed, std::string reason);
  void retire(slot& leaving, const msg::retire& order);
  void publish(slot& about, std::optional<std::string> problem);
  readiness::subject starting() const;

  pinned_actor& root_;
  listener& events_;
  placement place_;
  bool configured_;
  std::deque<slot> slots_;
  std::vector<slot*> awaiting_;
  std::size_t launched_ = 0;
  std::size_t settled_ = 0;
  std::size_t started_ = 0;
  std::size_t ready_ = 0;
  std::size_t retired_ = 0;
  std::size_t gone_ = 0;
  std::size_t published_ = 0;
  std::optional<error> start_failure_;
  /// A first start has failed and will not be tried again.
  bool doomed_ = false;
  bool retiring_ = false;
  timer launch_;
  timer last_call_;
};

} // namespace troupe
