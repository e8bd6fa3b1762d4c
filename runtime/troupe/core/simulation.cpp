#include "troupe/core/simulation.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/mix.hpp"
#include "troupe/core/stepped_engine.hpp"
#include "troupe/core/wording.hpp"

#include <algorithm>

namespace troupe {
namespace {

/// On average.
constexpr std::uint64_t steps_at_one_pace = 64;

constexpr std::uint64_t most_steps_at_once = 10'000'000;

stepped_engine& engine_of(loop& turned) {
  return static_cast<stepped_engine&>(turned.engine());
}

} // namespace

bool simulation::step(time_point limit) {
  if (loop::current() != nullptr)
    throw std::logic_error{"code that a simulation runs cannot step it"};
  while (!actions_.empty() && actions_.begin()->first <= steps_)
    actions_.extract(actions_.begin()).mapped()();
  while (!step_now() && !poll()) {
    const auto next = std::min(next_due(), limit);
    if (next == never || next <= now())
      return false;
    now_ = next;
    steps_until_now_ = steps_;
  }
  if (++steps_ - steps_until_now_ > most_steps_at_once) {
    steps_until_now_ = steps_;
    throw timed_out("the simulation has taken ten million steps and no time has passed; does a "
                    "task loop without ever sleeping?");
  }
  return true;
}

void simulation::advance(duration span) {
  for (const auto end = after(now(), span); step(end);) {
  }
}

void simulation::run_until(const unique_function<bool()>& holds) {
  for (const auto limit = now() + std::chrono::hours{1}; !holds();)
    if (!step(limit) && !holds())
      throw timed_out("the simulation waited for an hour in vain");
}

void simulation::freeze(std::string_view name, time_point until) {
  const auto found = std::ranges::find(
      loops_, name, [](const auto& each) -> std::string_view { return each.turned->name(); });
  if (found == loops_.end())
    throw not_found("no loop is called " + quote(name));
  found->frozen_until = until;
}

void simulation::calm() {
  actions_.clear();
  for (auto& each : loops_)
    each.frozen_until = {};
}

std::uint64_t simulation::seed() {
  return mix(++seed_);
}

std::unique_ptr<loop_engine> simulation::make_engine(loop& self, stray_handler on_stray) {
  return std::make_unique<stepped_engine>(self, std::move(on_stray));
}

void simulation::drive(std::shared_ptr<loop> driven) {
  loops_.push_back({std::move(driven)});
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

void simulation::wait_for(const std::atomic<bool>& flag) {
  run_until([&] { return flag.load(); });
  settle();
}

bool simulation::join(duration patience) {
  settle();
  for (const auto& each : loops_)
    if (each.frozen_until > now())
      each.turned->halt();
  std::erase_if(loops_, [](const auto& each) { return each.turned->engine().is_closed(); });
  return threads_.join(patience);
}

bool simulation::step_now() {
  // The loops come first, then the others, then the offloaded work.
  const auto pool = loops_.size() + others_.size();
  const auto has_work = [&](std::size_t i) {
    if (i < loops_.size())
      return loops_[i].frozen_until <= now() && engine_of(*loops_[i].turned).has_work();
    return i < pool ? others_[i - loops_.size()]->due() <= now() : !offloads_.empty();
  };
  std::size_t chosen = 0;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i <= pool; ++i) {
    if (!has_work(i))
      continue;
    const auto pace = std::uint64_t{1} << (mix(paces_ + i) % 3 * 3);
    total += pace;
    if (random() % total < pace)
      chosen = i;
  }
  if (total == 0)
    return false;
  if (random() % steps_at_one_pace == 0)
    paces_ = random();

  if (chosen < loops_.size()) {
    engine_of(*loops_[chosen].turned).step(random());
  } else if (chosen < pool) {
    others_[chosen - loops_.size()]->step();
  } else {
    const auto work = std::move(offloads_.front());
    offloads_.pop_front();
    work();
  }
  return true;
}

bool simulation::poll() {
  // By position, since what runs may start a loop.
  for (std::size_t i = 0; i < loops_.size(); ++i)
    if (loops_[i].frozen_until <= now() && engine_of(*loops_[i].turned).poll())
      return true;
  return false;
}

time_point simulation::next_due() const {
  auto next = never;
  for (const auto& [turned, frozen_until] : loops_)
    if (!turned->engine().is_closed())
      next = std::min(next, frozen_until > now() ? frozen_until : turned->timers().next());
  for (const auto& other : others_)
    next = std::min(next, other->due());
  return next;
}

std::uint64_t simulation::random() noexcept {
  return next_random(random_state_);
}

} // namespace troupe
