#include "troupe/core/thread_platform.hpp"

#include "troupe/core/threaded_engine.hpp"
#include "troupe/core/usable_cores.hpp"

#include <pthread.h>

#include <algorithm>
#include <random>

namespace troupe {

// Offloaded work mostly waits for something, so the pool is larger than the machine.
thread_platform::thread_platform(void (*on_thread_exit)())
    : on_thread_exit_(on_thread_exit), pool_limit_(std::max<std::size_t>(16, 2 * usable_cores())) {}

thread_platform::~thread_platform() {
  join(std::chrono::hours{1});
}

std::uint64_t thread_platform::seed() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

std::unique_ptr<loop_engine> thread_platform::make_engine(loop& self, stray_handler on_stray) {
  return std::make_unique<threaded_engine>(self, std::move(on_stray));
}

void thread_platform::turn(loop& driven) {
  static_cast<threaded_engine&>(driven.engine()).run();
}

void thread_platform::drive(std::shared_ptr<loop> driven) {
  const auto name = driven->name();
  start_thread(name, [driven = std::move(driven)] { turn(*driven); });
}

bool thread_platform::offload(callback work) {
  std::unique_lock lock{mutex_};
  if (offloads_.size() >= max_waiting_offloads)
    return false;
  if (offloads_.size() >= idle_ && pool_size_ < pool_limit_) {
    start_locked("offload", [this] { serve_pool(); });
    ++pool_size_;
  }
  offloads_.push_back(std::move(work));
  lock.unlock();
  work_arrived_.notify_one();
  return true;
}

std::size_t thread_platform::waiting_offloads() const {
  const std::lock_guard lock{mutex_};
  return offloads_.size();
}

void thread_platform::start_thread(std::string_view name, callback work) {
  const std::lock_guard lock{mutex_};
  start_locked(name, std::move(work));
}

bool thread_platform::join(duration patience) {
  std::unique_lock lock{mutex_};
  joining_ = true;
  work_arrived_.notify_all();
  return thread_ended_.wait_for(lock, patience, [this] {
    reap_locked();
    return threads_.empty();
  });
}

void thread_platform::start_locked(std::string_view name, callback work) {
  constexpr std::size_t longest_thread_name = 15;
  reap_locked();
  std::list<worker> added(1);
  added.front().thread =
      std::thread{[this, self = &added.front(), work = std::move(work),
                   name = std::string{name.substr(0, longest_thread_name)}]() mutable {
        pthread_setname_np(pthread_self(), name.c_str());
        std::exchange(work, {})();
        if (on_thread_exit_ != nullptr)
          on_thread_exit_();
        const std::lock_guard lock{mutex_};
        self->done = true;
        thread_ended_.notify_all();
      }};
  threads_.splice(threads_.end(), added);
}

void thread_platform::reap_locked() {
  threads_.remove_if([](worker& candidate) {
    if (candidate.done)
      candidate.thread.join();
    return candidate.done;
  });
}

void thread_platform::serve_pool() {
  std::unique_lock lock{mutex_};
  for (;;) {
    ++idle_;
    work_arrived_.wait(lock, [this] { return joining_ || !offloads_.empty(); });
    --idle_;
    if (offloads_.empty()) {
      --pool_size_;
      return;
    }
    auto work = std::move(offloads_.front());
    offloads_.pop_front();
    lock.unlock();
    std::exchange(work, {})();
    lock.lock();
  }
}

} // namespace troupe
