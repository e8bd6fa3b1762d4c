#include "troupe/core/simulation.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/loop.hpp"

#include <algorithm>

namespace troupe {

void simulation::settle() {
  while (step()) {
  }
}

void simulation::advance(duration span) {
  const auto end = after(now(), span);
  settle();
  while (now() < end) {
    now_ = std::min(end, next_timer());
    settle();
  }
}

void simulation::freeze(std::string_view name) {
  std::erase_if(loops_, [&](const auto& candidate) {
    if (candidate->name() != name)
      return false;
    candidate->taint();
    return true;
  });
}

bool simulation::offload(callback work) {
  if (offloads_.size() >= thread_platform::max_waiting_offloads)
    return false;
  offloads_.push_back(std::move(work));
  return true;
}

void simulation::start_thread(std::string_view name, callback work) {
  threads_.start_thread(name, std::move(work));
}

bool simulation::join(duration patience) {
  settle();
  std::erase_if(loops_, [](const auto& each) { return each->is_closed(); });
  return threads_.join(patience);
}

void simulation::wait_for(const std::atomic<bool>& flag) {
  const auto limit = now() + std::chrono::hours{1};
  for (settle(); !flag; settle()) {
    if (next_timer() > limit)
      throw timed_out("the simulation waited for an hour in vain");
    now_ = next_timer();
  }
}

bool simulation::step() {
  bool worked = false;
  for (const auto& each : std::vector{loops_})
    worked |= each->step();
  for (const auto& other : others_)
    worked |= other();
  for (const auto& work : std::exchange(offloads_, {})) {
    work();
    worked = true;
  }
  return worked;
}

time_point simulation::next_timer() const {
  auto next = never;
  for (const auto& each : loops_)
    next = std::min(next, each->next_timer());
  return next;
}

} // namespace troupe
