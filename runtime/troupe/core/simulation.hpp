#pragma once

#include "troupe/core/thread_platform.hpp"

#include <map>
#include <vector>

namespace troupe {

struct simulation_options {
  /// Decides every order and every random number.
  std::uint64_t seed = 1;
  /// What the calendar shows at first.
  wall_time start = {};
  bool binds_ports = false;
};

/// Runs any number of loops on the calling thread, in virtual time, one callback a step. Nothing
/// happens between calls, and time passes only while nothing can run. Offloaded work is a step like
/// any other; only `start_thread` makes real threads.
///
/// The seed picks who takes the next step. Each gets a pace of its own, which changes now and then,
/// since an even pick would seldom let one loop fall far behind another.
class simulation final : public platform {
public:
  /// Something else that takes steps, such as an actor scheduler.
  class runner {
  public:
    virtual ~runner() = default;
    /// When it next has work; `never` if it has none.
    virtual time_point due() const = 0;
    virtual void step() = 0;
  };

  explicit simulation(const simulation_options& options = {})
      : options_(options), random_state_(options.seed), seed_(options.seed << 20) {}

  void add(std::unique_ptr<runner> other) { others_.push_back(std::move(other)); }

  /// Takes one step, and first lets time pass if it must. False, with the clock at `limit` or where
  /// it was if that is `never`, if there is none to take by then.
  bool step(time_point limit);
  /// Runs whatever can run without time passing.
  void settle() { advance(duration::zero()); }
  /// Lets `span` pass, firing each timer at its own moment.
  void advance(duration span);
  /// Steps until `holds()`. Throws `timed_out` if that takes over a virtual hour.
  void run_until(const unique_function<bool()>& holds);

  std::uint64_t steps() const noexcept { return steps_; }
  /// Calls `action`, on no loop, once so many steps have been taken in all.
  void at_step(std::uint64_t count, callback action) { actions_.emplace(count, std::move(action)); }

  /// Stops turning the loop called `name` until that moment, as if code on it did not return.
  /// Throws `not_found`.
  void freeze(std::string_view name, time_point until = never);
  /// Turns all loops again, and drops the actions that have not been called.
  void calm();

  bool is_virtual() const override { return true; }
  bool binds_ports() const override { return options_.binds_ports; }
  time_point now() const override { return now_; }
  wall_time wall() const override { return options_.start + now().time_since_epoch(); }
  std::uint64_t seed() override;
  std::unique_ptr<loop_engine> make_engine(loop& self, stray_handler on_stray) override;
  void drive(std::shared_ptr<loop> driven) override;
  bool offload(callback work) override;
  std::size_t waiting_offloads() const override { return offloads_.size(); }
  void start_thread(std::string_view name, callback work) override;
  /// It settles too, so that observers have heard all that led there.
  void wait_for(const std::atomic<bool>& flag) override;
  bool join(duration patience) override;

private:
  struct driven_loop {
    std::shared_ptr<loop> turned;
    time_point frozen_until = {};
  };

  bool step_now();
  bool poll();
  time_point next_due() const;
  std::uint64_t random() noexcept;

  simulation_options options_;
  std::uint64_t random_state_;
  std::atomic<std::uint64_t> seed_;
  std::atomic<time_point> now_{};
  std::uint64_t steps_ = 0;
  std::uint64_t steps_until_now_ = 0;
  /// From this and its position follows the pace of each.
  std::uint64_t paces_ = random();
  std::vector<driven_loop> loops_;
  std::vector<std::unique_ptr<runner>> others_;
  std::deque<callback> offloads_;
  std::multimap<std::uint64_t, callback> actions_;
  thread_platform threads_;
};

} // namespace troupe
