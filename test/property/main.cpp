// Plays random apps on the stage and checks the lifecycle's guarantees: for 2,000 seeds, or those
// that $TROUPE_SEED names. It stops at the first that breaks one.

#include "world.hpp"

using namespace troupe;

namespace {

/// Every so many seeds are played twice, to see that they replay.
constexpr std::uint64_t replay_period = 20;

bool is_replayed(const property::world& first) {
  property::world second{first.stage.seed()};
  second.play();
  return second.stage.clock->steps() == first.stage.clock->steps() &&
         std::ranges::equal(first.stage.log, second.stage.log, [](const auto& a, const auto& b) {
           return a.time == b.time && a.unit == b.unit && a.message == b.message;
         });
}

std::vector<std::string> play(property::world& played) {
  try {
    played.play();
  } catch (const error& failure) {
    return {"deadline: " + failure.message()};
  }
  auto broken = property::broken_guarantees(played);
  if (played.stage.seed() % replay_period == 0 && !is_replayed(played))
    broken.emplace_back("replay: the same seed has taken other steps");
  return broken;
}

} // namespace

int main() {
  std::uint64_t seeds = 0;
  std::uint64_t steps = 0;
  std::uint64_t transitions = 0;
  std::map<int, std::uint64_t> exit_codes;
  for (const auto seed : test::seeds(2'000)) {
    property::world played{seed};
    if (const auto broken = play(played); !broken.empty()) {
      fmt::print("{}\n{}\nbroken {}\n", played.config, played.stage.story(),
                 fmt::join(broken, "\nbroken "));
      std::fflush(stdout);
      std::_Exit(1); // An app that is broken may not stop.
    }
    ++seeds;
    steps += played.stage.clock->steps();
    transitions += played.stage.transitions.size();
    ++exit_codes[played.ended->exit_code()];
  }
  fmt::print("{} seeds hold, with {} steps and {} transitions; exit 0: {}, 1: {}, 3: {}\n", seeds,
             steps, transitions, exit_codes[0], exit_codes[1], exit_codes[3]);
}
