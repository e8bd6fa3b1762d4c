#pragma once

#include "troupe/core/platform.hpp"
#include "troupe/core/thread_platform.hpp"

#include <vector>

namespace troupe {

/// Runs any number of loops on the calling thread, in virtual time. Nothing happens unless
/// `settle`, `advance` or `wait_for` is running. Offloaded work runs between steps; only
/// `start_thread` makes real threads.
class simulation final : public platform {
public:
  explicit simulation(std::uint64_t seed = 1) : seed_(seed) {}

  /// Adds something else to step, such as an actor scheduler. It returns whether it did any work.
  void also_step(unique_function<bool()> step) { others_.push_back(std::move(step)); }

  /// Runs whatever can run without time passing.
  void settle();

  /// Lets `span` pass, firing each timer at its own moment.
  void advance(duration span);

  /// Stops turning the loop called `name`, as if code on it never returned.
  void freeze(std::string_view name);

  bool is_virtual() const override { return true; }
  time_point now() const override { return now_; }
  wall_time wall() const override { return wall_time{} + now().time_since_epoch(); }
  std::uint64_t seed() override { return seed_++; }
  void drive(std::shared_ptr<loop> driven) override { loops_.push_back(std::move(driven)); }
  bool offload(callback work) override;
  std::size_t waiting_offloads() const override { return offloads_.size(); }
  void start_thread(std::string_view name, callback work) override;
  bool join(duration patience) override;

  /// Lets time pass until `flag` is set. Throws if that takes over a virtual hour.
  void wait_for(const std::atomic<bool>& flag) override;

private:
  bool step();
  time_point next_timer() const;

  std::atomic<time_point> now_{};
  std::atomic<std::uint64_t> seed_;
  std::vector<std::shared_ptr<loop>> loops_;
  std::vector<unique_function<bool()>> others_;
  std::vector<callback> offloads_;
  thread_platform threads_;
};

} // namespace troupe
