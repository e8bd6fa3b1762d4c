#pragma once

#include "troupe/core/time.hpp"

#include <boost/describe.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

namespace troupe {

enum class state : std::uint8_t { init, pending, ready, error, stopping, stopped };
BOOST_DESCRIBE_ENUM(state, init, pending, ready, error, stopping, stopped)

enum class unit_kind : std::uint8_t { service, worker, block, node };
BOOST_DESCRIBE_ENUM(unit_kind, service, worker, block, node)

struct state_move {
  state from;
  state to;
};

/// A restart is not a move: it is a fresh instance, which begins in `init`.
inline constexpr state_move legal_moves[] = {
    {state::init, state::pending},     {state::init, state::stopping},
    {state::pending, state::ready},    {state::pending, state::error},
    {state::pending, state::stopping}, {state::ready, state::error},
    {state::ready, state::stopping},   {state::error, state::stopping},
    {state::stopping, state::stopped},
};

constexpr bool is_legal(state from, state to) {
  return std::ranges::any_of(legal_moves,
                             [&](state_move move) { return move.from == from && move.to == to; });
}

/// One move of one instance of a unit, or of a Block, which is named `UNIT/BLOCK`.
struct transition {
  wall_time time;
  std::string unit;
  unit_kind kind = unit_kind::worker;
  std::size_t instance = 0;
  state from = state::init;
  state to = state::init;
  std::string reason;

  /// The unit's name, without that of a Block.
  std::string_view owner() const { return std::string_view{unit}.substr(0, unit.find('/')); }
};
BOOST_DESCRIBE_STRUCT(transition, (), (time, unit, kind, instance, from, to, reason))

/// Makes a transition a CAF message.
template <class Inspector>
typename Inspector::result_type inspect(Inspector& f, transition& x) {
  return f(x.time, x.unit, x.kind, x.instance, x.from, x.to, x.reason);
}

} // namespace troupe
