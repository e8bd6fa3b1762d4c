#include "troupe/core/io_watch.hpp"

#include "troupe/core/loop.hpp"

#include <algorithm>
#include <cerrno>

namespace troupe {

io_watch::io_watch(loop& home, int watched, unique_function<void(io_events)> on_ready)
    : poller_(home.poller()), watched_(watched), on_ready_(std::move(on_ready)) {}

bool io_watch::change(io_events wanted) noexcept {
  if (watched_ < 0)
    return true;
  epoll_event event{};
  event.events = (wanted.read ? EPOLLIN : 0U) | (wanted.write ? EPOLLOUT : 0U);
  event.data.ptr = this;
  int operation = wanted_ == io_events{} ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
  if (event.events == 0) {
    operation = EPOLL_CTL_DEL;
    for (auto i = poller_.next_; i < poller_.count_; ++i)
      if (poller_.ready_[i].data.ptr == this)
        poller_.ready_[i].data.ptr = nullptr;
  }
  if (epoll_ctl(poller_.descriptor(), operation, watched_, &event) != 0 && event.events != 0)
    return false;
  wanted_ = wanted;
  return true;
}

int io_poller::descriptor() noexcept {
  if (!epoll_)
    epoll_ = troupe::descriptor{epoll_create1(EPOLL_CLOEXEC)};
  return epoll_.get();
}

bool io_poller::collect() noexcept {
  if (!epoll_)
    return false;
  const int found = epoll_wait(epoll_.get(), ready_.data(), static_cast<int>(ready_.size()), 0);
  next_ = 0;
  count_ = static_cast<std::size_t>(std::max(found, 0));
  return count_ > 0;
}

void io_poller::dispatch(const loop& home, time_point now) {
  collected_at_ = now;
  while (next_ < count_ && !home.is_halted()) {
    const auto event = ready_[next_++];
    const bool broken = (event.events & (EPOLLERR | EPOLLHUP)) != 0;
    if (auto* watch = static_cast<io_watch*>(event.data.ptr))
      watch->on_ready_({.read = broken || (event.events & EPOLLIN) != 0,
                        .write = broken || (event.events & EPOLLOUT) != 0});
  }
}

} // namespace troupe
