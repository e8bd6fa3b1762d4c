#include "troupe/core/threaded_engine.hpp"

#include "troupe/core/error.hpp"

#include <boost/asio/post.hpp>

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>

namespace troupe {

namespace asio = boost::asio;

namespace {

constexpr duration polling_window = std::chrono::microseconds{50};
constexpr duration remote_patience = std::chrono::microseconds{5};
constexpr duration longest_listening = std::chrono::microseconds{20};
constexpr unsigned longest_polling_pause = 64;
/// Posted work yields to sockets and timers after this many jobs.
constexpr std::size_t jobs_per_turn = 256;

/// Its holders are done in less time than it takes to sleep on it.
std::unique_lock<std::mutex> eagerly_lock(std::mutex& mutex) {
  for (int tries = 0; tries < 100; ++tries)
    if (std::unique_lock lock{mutex, std::try_to_lock})
      return lock;
  return std::unique_lock{mutex};
}

} // namespace

threaded_engine::threaded_engine(loop& self, loop::stray_handler on_stray)
    : loop_engine(self, std::move(on_stray)) {
  const int bell = poller.descriptor() < 0 ? -1 : eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (bell < 0)
    throw unavailable("cannot make an event loop: " + system_message(errno));
  if (boost::system::error_code failure; bell_.assign(bell, failure)) {
    ::close(bell);
    throw unavailable("cannot make an event loop: " + failure.message());
  }
  await_bell();
  await_sockets();
}

void threaded_engine::run() {
  const turning here{self_};
  while (!is_closed() && !contain([this] { io.run(); })) {
  }
  if (ended_)
    std::exchange(local_, {}).clear();
}

void threaded_engine::post_local(callback work) {
  if (ended_)
    return;
  local_.push_back(std::move(work));
  if (!std::exchange(draining_, true))
    asio::post(io, [this] { drain_local(); });
}

void threaded_engine::post_remote(callback work, bool last) {
  auto lock = eagerly_lock(mutex_);
  if (refusing_)
    return;
  refusing_ = last;
  remote_.push_back(std::move(work));
  if (remote_.size() > 1)
    return;
  has_remote_.store(true, std::memory_order_relaxed);
  if (listening_)
    return;
  // The work may end the loop before the bell has rung.
  const auto keep = self_.weak_from_this().lock();
  lock.unlock();
  eventfd_write(bell_.native_handle(), 1);
}

void threaded_engine::await_bell() {
  bell_.async_read_some(asio::buffer(&rings_, sizeof rings_),
                        [this](boost::system::error_code, std::size_t) {
                          await_bell();
                          drain_remote();
                        });
}

void threaded_engine::end() {
  ended_ = true;
  io.stop();
}

void threaded_engine::fire_timers() {
  const auto now = self_.now();
  for (std::size_t left = timers.size(); left > 0 && timers.next() <= now && !self_.is_halted();
       --left)
    contain([&] { timers.fire_next(); });
}

std::size_t threaded_engine::run_batch() {
  for (auto& work : batch_) {
    if (self_.is_halted())
      return jobs_per_turn;
    if (!ended_)
      contain(callback{std::move(work)});
  }
  const auto count = batch_.size();
  batch_.clear();
  return count;
}

void threaded_engine::drain_local() {
  for (std::size_t done = 0; done < jobs_per_turn && !local_.empty() && !ended_;
       done += run_batch())
    batch_.swap(local_);
  draining_ = !local_.empty();
  if (draining_)
    asio::post(io, [this] { drain_local(); });
}

/// Runs what `work` posts right after it, which saves a turn of the `io_context` and its system
/// call.
template <class Work>
void threaded_engine::with_local(Work work) {
  const bool is_scheduled = std::exchange(draining_, true);
  work();
  if (!is_scheduled)
    drain_local();
}

void threaded_engine::drain_remote() {
  {
    const auto lock = eagerly_lock(mutex_);
    has_remote_.store(false, std::memory_order_relaxed);
    batch_.swap(remote_);
  }
  if (batch_.empty())
    return;
  const auto arrived = self_.now();
  with_local([this] { run_batch(); });
  note_work(arrived);
  last_remote_ = last_work_;
}

void threaded_engine::wake_at(time_point when) {
  if (when >= alarm_at_)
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

void threaded_engine::await_sockets() {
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

void threaded_engine::serve_sockets() {
  if (!poller.collect())
    return;
  const auto arrived = self_.now();
  with_local([&] { dispatch_sockets(arrived); });
  note_work(arrived);
}

void threaded_engine::note_work(time_point arrived) {
  const bool soon = arrived - last_work_ < polling_window;
  last_work_ = self_.now();
  if (polling_) {
    next_pause_ = 0;
  } else if (soon && pause_-- == 0) {
    polling_ = true;
    // Otherwise the kernel would pass each packet's wake-up on to the `io_context` as well.
    sockets_.release();
    asio::post(io, [this] { poll(); });
  }
}

/// While another loop keeps posting, both stay out of the kernel for a moment.
void threaded_engine::listen_for_remote() {
  const auto set_listening = [this](bool on) {
    const auto lock = eagerly_lock(mutex_);
    listening_ = on;
  };
  auto now = self_.now();
  if (now - last_remote_ >= remote_patience)
    return;
  set_listening(true);
  for (const auto end = now + longest_listening;
       now < end && now - last_remote_ < remote_patience && !draining_ && !is_closed();
       now = self_.now())
    if (has_remote_.load(std::memory_order_relaxed))
      drain_remote();
  set_listening(false);
  if (!is_closed())
    drain_remote();
}

void threaded_engine::poll() {
  serve_sockets();
  listen_for_remote();
  if (self_.now() - last_work_ < polling_window) {
    asio::post(io, [this] { poll(); });
    return;
  }
  polling_ = false;
  pause_ = next_pause_;
  next_pause_ = std::min(2 * next_pause_ + 1, longest_polling_pause);
  await_sockets();
}

} // namespace troupe
