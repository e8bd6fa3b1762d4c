#pragma once

#include "troupe/core/loop_engine.hpp"

#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include <mutex>
#include <vector>

namespace troupe {

/// Turns a loop in real time, by joining posted work, timers and watched sockets to one
/// `io_context`.
///
/// Waking a sleeping thread costs more than serving a request. So while work arrives in quick
/// succession the engine polls for a moment instead of sleeping, and it backs off from that when
/// polling finds nothing, as when the sender shares its core.
class threaded_engine final : public loop_engine {
public:
  threaded_engine(loop& self, loop::stray_handler on_stray);
  ~threaded_engine() override { sockets_.release(); }

  /// Turns on the calling thread until the loop is closed.
  void run();

  void post_local(callback work) override;
  void post_remote(callback work, bool last) override;
  void end() override;

private:
  using awaited_descriptor =
      boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

  void wake_at(time_point when) override;
  void fire_timers();
  std::size_t run_batch();
  void drain_local();
  template <class Work>
  void with_local(Work work);
  void await_bell();
  void drain_remote();
  void await_sockets();
  void serve_sockets();
  void note_work(time_point arrived);
  void poll();
  void listen_for_remote();

  std::vector<callback> local_;
  std::vector<callback> batch_;
  bool draining_ = false;

  // What other threads write has cache lines of its own, and what the loop spins on another.
  alignas(64) std::mutex mutex_;
  std::vector<callback> remote_;
  bool refusing_ = false;
  /// While it is set, the loop looks at `has_remote_` by itself, and need not be woken.
  bool listening_ = false;
  alignas(64) std::atomic<bool> has_remote_ = false;

  alignas(64) boost::asio::steady_timer alarm_{io};
  time_point alarm_at_ = never;

  /// An eventfd. `asio::post` would wake the thread while holding a lock that the thread needs.
  awaited_descriptor bell_{io};
  std::uint64_t rings_ = 0;

  awaited_descriptor sockets_{io};
  bool awaiting_sockets_ = false;
  bool polling_ = false;
  time_point last_work_;
  time_point last_remote_;
  unsigned pause_ = 0;
  unsigned next_pause_ = 0;
};

} // namespace troupe
