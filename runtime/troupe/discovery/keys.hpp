#pragma once

#include <ranges>
#include <string>

/// Where things stand in the store. Endpoints are as rpcx has them.
namespace troupe::discovery::keys {

inline constexpr std::string_view nodes = ".troupe/nodes/";
inline constexpr std::string_view elections = ".troupe/elections/";
inline constexpr std::string_view protocol = "tcp@";

inline std::string election(std::string_view name) {
  return std::string{elections}.append(name).append("/");
}

/// The entries of a sorted map whose keys begin with `prefix`, which ends in a slash.
template <class Map>
auto under(const Map& all, std::string prefix) {
  const auto first = all.lower_bound(prefix);
  ++prefix.back();
  return std::ranges::subrange{first, all.lower_bound(prefix)};
}

} // namespace troupe::discovery::keys
