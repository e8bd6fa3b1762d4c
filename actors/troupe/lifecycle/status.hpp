#pragma once

#include "troupe/lifecycle/transition.hpp"

#include <optional>
#include <vector>

namespace troupe {

enum class protocol : std::uint8_t { http, rpc, grpc };
BOOST_DESCRIBE_ENUM(protocol, http, rpc, grpc)

/// One instance of a unit, a Block or the node, as `/v1/units` shows it.
struct unit_status {
  std::string name;
  unit_kind kind = unit_kind::worker;
  std::size_t instance = 0;
  /// One that has failed stays `error` through its cleanup, until it is started again.
  troupe::state state = state::init;
  std::size_t restarts = 0;
  /// Why it last failed, until it is ready again.
  std::optional<std::string> error;
};
BOOST_DESCRIBE_STRUCT(unit_status, (), (name, kind, instance, state, restarts, error))

/// One component, as `/v1/components` shows it.
struct component_status {
  std::string name;
  /// How many instances hold it.
  std::size_t holders = 0;
  bool connected = false;
  /// The units that those instances belong to.
  std::vector<std::string> held_by;
};
BOOST_DESCRIBE_STRUCT(component_status, (), (name, holders, connected, held_by))

/// The node's reply to an order.
struct confirmation {
  std::string message;
};
BOOST_DESCRIBE_STRUCT(confirmation, (), (message))

} // namespace troupe
