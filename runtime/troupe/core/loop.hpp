#pragma once

#include "troupe/core/function.hpp"
#include "troupe/core/platform.hpp"
#include "troupe/core/time.hpp"

#include <atomic>
#include <exception>
#include <memory>
#include <string>

namespace boost::asio {
class io_context;
}

namespace troupe {

class io_poller;
class timer_queue;

/// Whose code a loop is running, and which. Both texts are literals or from `loop::intern`.
struct activity {
  const char* owner = nullptr;
  const char* what = nullptr;
};

/// An event loop. It does not own a thread: its platform turns it. Unless a function
/// says otherwise, only code that the loop runs may call it.
class loop : public std::enable_shared_from_this<loop> {
public:
  using stray_handler = platform::stray_handler;

  /// Makes a loop and has `host` turn it. `on_stray` hears of exceptions that nobody caught.
  static std::shared_ptr<loop> start(platform& host, std::string name, stray_handler on_stray);

  loop(platform& host, std::string name, stray_handler on_stray);
  ~loop();

  /// The loop that is running the caller, or null.
  static loop* current() noexcept { return current_; }

  /// Like `current`, but throws if there is none.
  static loop& here();

  // -- from any thread --------------------------------------------------------------------------

  const std::string& name() const noexcept { return name_; }
  platform& host() const noexcept { return host_; }
  time_point now() const { return host_.now(); }

  /// Runs `work` on the loop, later and in order. A closed loop destroys it instead.
  void post(callback work);

  /// Runs what has been posted so far, and nothing after that.
  void close();

  /// Gives the loop up: should the code that it is stuck in return, it runs no more and frees
  /// nothing.
  void halt();
  bool is_halted() const noexcept { return halted_.load(std::memory_order_relaxed); }

  /// What the loop is busy with right now; null texts if that is none of the users' code.
  activity running() const noexcept {
    return {owner_.load(std::memory_order_acquire), what_.load(std::memory_order_acquire)};
  }

  /// Notes that abandoned code still refers to this loop, so that it is never destroyed.
  void taint();
  bool tainted() const noexcept { return tainted_; }

  // -- on the loop ------------------------------------------------------------------------------

  std::uint64_t random() noexcept;

  /// A copy of `text` that lasts as long as the loop. Equal texts share one.
  const char* intern(std::string_view text);

  /// The same for texts of which there may be no end: once the loop keeps many, it gives `generic`.
  const char* intern(std::string_view text, const char* generic);

  boost::asio::io_context& io() noexcept;
  timer_queue& timers() noexcept;
  io_poller& poller() noexcept;

  /// Sets `running()` for as long as it lives.
  class busy_with {
  public:
    busy_with(loop& home, activity now) noexcept : home_(home), before_(home.running()) {
      home_.set_running(now);
    }
    busy_with(const busy_with&) = delete;
    busy_with& operator=(const busy_with&) = delete;
    ~busy_with() { home_.set_running(before_); }

  private:
    loop& home_;
    activity before_;
  };

  // -- for the platform -------------------------------------------------------------------------

  loop_engine& engine() noexcept { return *engine_; }

private:
  friend loop_engine;

  void set_running(activity now) noexcept {
    owner_.store(now.owner, std::memory_order_release);
    what_.store(now.what, std::memory_order_release);
  }

  static inline thread_local loop* current_ = nullptr;

  platform& host_;
  std::string name_;
  std::uint64_t random_state_;
  std::atomic<const char*> owner_ = nullptr;
  std::atomic<const char*> what_ = nullptr;
  std::atomic<bool> tainted_ = false;
  std::atomic<bool> halted_ = false;
  /// Other threads read it to post, so it is apart from what the loop keeps writing.
  alignas(64) std::unique_ptr<loop_engine> engine_;
};

/// Leaks `object` on purpose, because abandoned code may still use it.
void keep_forever(std::shared_ptr<const void> object);

} // namespace troupe
