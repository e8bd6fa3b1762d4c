#pragma once

#include "troupe/core/platform.hpp"

#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <thread>

namespace troupe {

/// Real time, a thread for each loop, and a pool that grows on demand. It must not be destroyed
/// while `join` has left threads running.
class thread_platform final : public platform {
public:
  static constexpr std::size_t max_waiting_offloads = 10'000;

  /// Each thread calls `on_thread_exit` last.
  explicit thread_platform(void (*on_thread_exit)() = nullptr);
  ~thread_platform() override;

  bool is_virtual() const override { return false; }
  bool binds_ports() const override { return true; }
  time_point now() const override { return std::chrono::steady_clock::now(); }
  wall_time wall() const override { return std::chrono::system_clock::now(); }
  std::uint64_t seed() override;
  std::unique_ptr<loop_engine> make_engine(loop& self, stray_handler on_stray) override;
  void drive(std::shared_ptr<loop> driven) override;
  /// Turns a loop of this platform on the calling thread instead, until it is closed.
  static void turn(loop& driven);
  bool offload(callback work) override;
  std::size_t waiting_offloads() const override;
  void start_thread(std::string_view name, callback work) override;
  void wait_for(const std::atomic<bool>& flag) override { flag.wait(false); }
  bool join(duration patience) override;

private:
  struct worker {
    std::thread thread;
    bool done = false;
  };

  void start_locked(std::string_view name, callback work);
  void reap_locked();
  void serve_pool();

  void (*on_thread_exit_)();
  std::size_t pool_limit_;
  mutable std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::condition_variable work_arrived_;
  std::list<worker> threads_;
  std::deque<callback> offloads_;
  std::size_t pool_size_ = 0;
  std::size_t idle_ = 0;
  bool joining_ = false;
};

} // namespace troupe
