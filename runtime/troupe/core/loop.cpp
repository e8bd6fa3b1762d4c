#include "troupe/core/loop.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/io_watch.hpp"
#include "troupe/core/mix.hpp"
#include "troupe/core/timer.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <vector>

namespace troupe {

namespace asio = boost::asio;
using namespace std::chrono_literals;

/// Joins posted work, timers and watched sockets to one `io_context`.
///
/// Waking a sleeping thread costs more than serving a request. So while work arrives in quick
/// succession the engine polls for a moment instead of sleeping, and it backs off from that when
/// polling finds nothing, as when the sender shares its core.
class loop::engine {
public:
  engine(loop& self, stray_handler on_stray)
      : timers([this](time_point when) { wake_at(when); }), self_(self),
        on_stray_(std::move(on_stray)), real_time_(!self.host().is_virtual()) {
    await_sockets();
  }

  ~engine() { sockets_.release(); }

  void post_local(callback work) {
    if (closed_)
      return;
    local_.push_back(std::move(work));
    if (!std::exchange(draining_, true))
      asio::post(io, [this] { drain_local(); });
  }

  void post_remote(callback work, bool last) {
    const std::lock_guard lock{mutex_};
    if (refusing_)
      return;
    refusing_ = last;
    remote_.push_back(std::move(work));
    if (remote_.size() == 1)
      asio::post(io, [this] { drain_remote(); });
  }

  void close() {
    post_remote(
        [this] {
          closed_ = true;
          io.stop();
        },
        true);
  }

  void halt() {
    halted_ = true;
    io.stop();
  }

  /// Calls `turn`, and again if a handler throws.
  template <class Turn>
  bool guard(Turn turn) {
    auto* outer = std::exchange(current_, &self_);
    bool worked = false;
    while (!closed() && !contain([&] { worked |= turn(); })) {
      worked = true;
    }
    if (closed_)
      std::exchange(local_, {}).clear();
    current_ = outer;
    return worked;
  }

  bool fire_timers() {
    const auto now = self_.now();
    bool fired = false;
    for (std::size_t left = timers.size(); left > 0 && timers.next() <= now && !halted_; --left) {
      contain([&] { timers.fire_next(); });
      fired = true;
    }
    return fired;
  }

  bool closed() const noexcept { return closed_ || halted_; }

  // What handlers refer to comes before the `io_context`, which destroys those that are left.
  std::unordered_set<std::string> interned;
  timer_queue timers;
  io_poller poller;
  asio::io_context io{1};

private:
  static constexpr duration polling_window = 50us;
  static constexpr unsigned longest_polling_pause = 64;
  /// Posted work yields to sockets and timers after this many jobs.
  static constexpr std::size_t jobs_per_turn = 256;

  template <class Work>
  bool contain(Work&& work) {
    try {
      work();
      return true;
    } catch (...) {
      on_stray_(std::current_exception());
      return false;
    }
  }

  std::size_t run_batch() {
    for (auto& work : batch_) {
      if (halted_.load(std::memory_order_relaxed))
        return jobs_per_turn;
      contain(callback{std::move(work)});
    }
    const auto count = batch_.size();
    batch_.clear();
    return count;
  }

  void drain_local() {
    for (std::size_t done = 0; done < jobs_per_turn && !local_.empty(); done += run_batch())
      batch_.swap(local_);
    draining_ = !local_.empty();
    if (draining_)
      asio::post(io, [this] { drain_local(); });
  }

  void drain_remote() {
    {
      const std::lock_guard lock{mutex_};
      batch_.swap(remote_);
    }
    const auto arrived = self_.now();
    run_batch();
    note_work(arrived);
  }

  void wake_at(time_point when) {
    if (!real_time_ || when >= alarm_at_)
      return;
    alarm_at_ = when;
    alarm_.expires_at(when);
    alarm_.async_wait([this](boost::system::error_code failure) {
      if (failure)
        return;
      alarm_at_ = time_point::min();
      fire_timers();
      alarm_at_ = never;
      wake_at(timers.next());
    });
  }

  void await_sockets() {
    if (std::exchange(awaiting_sockets_, true))
      return;
    if (!sockets_.is_open())
      sockets_.assign(poller.descriptor());
    sockets_.async_wait(asio::posix::descriptor_base::wait_read, [this](boost::system::error_code) {
      awaiting_sockets_ = false;
      serve_sockets();
      if (!polling_)
        await_sockets();
    });
  }

  void serve_sockets() {
    if (!poller.collect())
      return;
    const auto arrived = self_.now();
    while (!contain([&] { poller.dispatch(); })) {
    }
    note_work(arrived);
  }

  void note_work(time_point arrived) {
    const bool soon = arrived - last_work_ < polling_window;
    last_work_ = self_.now();
    if (polling_) {
      next_pause_ = 0;
    } else if (soon && real_time_ && pause_-- == 0) {
      polling_ = true;
      // Otherwise the kernel would pass each packet's wake-up on to the `io_context` as well.
      sockets_.release();
      asio::post(io, [this] { poll(); });
    }
  }

  void poll() {
    serve_sockets();
    if (self_.now() - last_work_ < polling_window) {
      asio::post(io, [this] { poll(); });
      return;
    }
    polling_ = false;
    pause_ = next_pause_;
    next_pause_ = std::min(2 * next_pause_ + 1, longest_polling_pause);
    await_sockets();
  }

  loop& self_;
  stray_handler on_stray_;
  bool real_time_;
  bool closed_ = false;
  std::atomic<bool> halted_ = false;

  std::vector<callback> local_;
  std::vector<callback> batch_;
  bool draining_ = false;

  std::mutex mutex_;
  std::vector<callback> remote_;
  bool refusing_ = false;

  asio::steady_timer alarm_{io};
  time_point alarm_at_ = never;

  asio::posix::basic_stream_descriptor<asio::io_context::executor_type> sockets_{io};
  bool awaiting_sockets_ = false;
  bool polling_ = false;
  time_point last_work_;
  unsigned pause_ = 0;
  unsigned next_pause_ = 0;
};

std::shared_ptr<loop> loop::start(platform& host, std::string name, stray_handler on_stray) {
  auto made = std::make_shared<loop>(host, std::move(name), std::move(on_stray));
  host.drive(made);
  return made;
}

loop::loop(platform& host, std::string name, stray_handler on_stray)
    : host_(host), name_(std::move(name)), random_state_(host.seed()),
      engine_(std::make_unique<engine>(*this, std::move(on_stray))) {}

loop::~loop() = default;

loop& loop::here() {
  if (current_ == nullptr)
    throw internal("this call belongs on an event loop, not in offloaded work or another thread");
  return *current_;
}

void loop::post(callback work) {
  if (current_ == this)
    engine_->post_local(std::move(work));
  else
    engine_->post_remote(std::move(work), false);
}

void loop::close() {
  engine_->close();
}

void loop::halt() {
  taint();
  engine_->halt();
}

void loop::taint() {
  if (!tainted_.exchange(true))
    keep_forever(shared_from_this());
}

std::uint64_t loop::random() noexcept {
  return mix(random_state_ += 0x9e3779b97f4a7c15);
}

const char* loop::intern(std::string_view text) {
  return engine_->interned.emplace(text).first->c_str();
}

asio::io_context& loop::io() noexcept {
  return engine_->io;
}

timer_queue& loop::timers() noexcept {
  return engine_->timers;
}

io_poller& loop::poller() noexcept {
  return engine_->poller;
}

void loop::run() {
  engine_->guard([this] { return engine_->io.run() > 0; });
}

bool loop::step() {
  return engine_->guard([this] { return engine_->io.poll() > 0 || engine_->fire_timers(); });
}

time_point loop::next_timer() const noexcept {
  return engine_->closed() ? never : engine_->timers.next();
}

bool loop::is_closed() const noexcept {
  return engine_->closed();
}

void keep_forever(std::shared_ptr<const void> object) {
  // Reachable from here, so that leak checkers report only the leaks that nobody meant.
  struct graveyard {
    std::mutex mutex;
    std::vector<std::shared_ptr<const void>> objects;
  };
  static auto* const kept = new graveyard;
  const std::lock_guard lock{kept->mutex};
  kept->objects.push_back(std::move(object));
}

} // namespace troupe
