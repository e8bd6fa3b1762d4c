#pragma once

#include "troupe/codec/traits.hpp"
#include "troupe/core/time.hpp"

namespace troupe::discovery {

/// A service or a worker, as other nodes see it.
struct unit_record {
  std::string name;
  /// "service" or "worker".
  std::string kind;
  std::size_t instances = 0;
  /// How many of them are ready.
  std::size_t ready = 0;
  /// That of an instance which is not ready, if there is one.
  std::string state;
};
BOOST_DESCRIBE_STRUCT(unit_record, (), (name, kind, instances, ready, state))

/// One process.
struct node_record {
  /// No more are listed, since etcd limits a value's size.
  static constexpr std::size_t max_units = 2000;

  /// It is new with every start.
  std::string id;
  std::string host;
  std::int64_t pid = 0;
  timestamp started;
  /// Of its management port; empty without one.
  std::string address;
  /// Whether it has begun to shut down.
  bool leaving = false;
  std::vector<unit_record> units;
};
BOOST_DESCRIBE_STRUCT(node_record, (), (id, host, pid, started, address, leaving, units))

} // namespace troupe::discovery
