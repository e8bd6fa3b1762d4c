#include "troupe/core/stepped_engine.hpp"

#include <boost/container/static_vector.hpp>

namespace troupe {
namespace {

callback take_first(std::deque<callback>& queue) {
  auto first = std::move(queue.front());
  queue.pop_front();
  return first;
}

} // namespace

bool stepped_engine::has_work() const {
  return !is_closed() && (!local_.empty() || has_remote() || timers.next() <= self_.now());
}

void stepped_engine::step(std::uint64_t choice) {
  enum class source : std::uint8_t { local, remote, timer };
  boost::container::static_vector<source, 3> ready;
  if (!local_.empty())
    ready.push_back(source::local);
  if (has_remote())
    ready.push_back(source::remote);
  if (timers.next() <= self_.now())
    ready.push_back(source::timer);

  const turning here{self_};
  if (const auto chosen = ready[choice % ready.size()]; chosen == source::timer)
    contain([this] { timers.fire_next(); });
  else
    contain(chosen == source::local ? take_first(local_) : take_remote());
}

bool stepped_engine::poll() {
  if (is_closed())
    return false;
  const turning here{self_};
  bool worked = poller.collect();
  dispatch_sockets(self_.now());
  io.restart();
  return !contain([&] { worked |= io.poll() > 0; }) || worked;
}

void stepped_engine::post_local(callback work) {
  if (!ended_)
    local_.push_back(std::move(work));
}

void stepped_engine::post_remote(callback work, bool last) {
  const std::lock_guard lock{mutex_};
  if (refusing_)
    return;
  refusing_ = last;
  remote_.push_back(std::move(work));
}

void stepped_engine::end() {
  ended_ = true;
  std::exchange(local_, {}).clear();
}

bool stepped_engine::has_remote() const {
  const std::lock_guard lock{mutex_};
  return !remote_.empty();
}

callback stepped_engine::take_remote() {
  const std::lock_guard lock{mutex_};
  return take_first(remote_);
}

} // namespace troupe
