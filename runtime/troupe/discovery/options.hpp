#pragma once

#include "troupe/codec/outline.hpp"
#include "troupe/discovery/store.hpp"

namespace troupe::discovery {

/// By their schemes.
using store_map = std::map<std::string, store_maker, std::less<>>;

/// `[discovery]`, checked.
struct options : table {
  /// Empty for discovery in this process only.
  std::function<std::unique_ptr<store>()> make_store;

  /// False for a process that only runs a command.
  bool lists_node = true;

  /// Records any faults in `in`.
  static options read(const codec::reader& in, const store_map& stores);
  codec::outline outline() const;
};

} // namespace troupe::discovery
