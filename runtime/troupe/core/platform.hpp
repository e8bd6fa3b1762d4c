#pragma once

#include "troupe/core/function.hpp"
#include "troupe/core/time.hpp"

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <string_view>

namespace troupe {

class loop;
class loop_engine;

/// Where loops get time, randomness and threads. `thread_platform` is the real one, and
/// `simulation` runs the same code on one thread in virtual time. Any thread may call it.
class platform {
public:
  using stray_handler = unique_function<void(std::exception_ptr)>;

  virtual ~platform() = default;

  virtual bool is_virtual() const = 0;
  /// Whether listeners bind their ports. If not, they are reached through a `net::pipe`.
  virtual bool binds_ports() const = 0;
  virtual time_point now() const = 0;
  virtual wall_time wall() const = 0;
  virtual std::uint64_t seed() = 0;

  virtual std::unique_ptr<loop_engine> make_engine(loop& self, stray_handler on_stray) = 0;
  /// Turns `driven` from now on, until it is closed.
  virtual void drive(std::shared_ptr<loop> driven) = 0;

  /// Runs `work` on a bounded pool. False if too much is waiting.
  [[nodiscard]] virtual bool offload(callback work) = 0;

  /// How much offloaded work waits for a thread.
  virtual std::size_t waiting_offloads() const = 0;

  /// Runs `work` on a thread of its own.
  virtual void start_thread(std::string_view name, callback work) = 0;

  /// Returns once `flag` has been set and notified. Not for a loop's own thread.
  virtual void wait_for(const std::atomic<bool>& flag) = 0;

  /// Waits at most `patience` for every thread to end. False if some are left running.
  virtual bool join(duration patience) = 0;
};

} // namespace troupe
