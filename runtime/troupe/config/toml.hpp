#pragma once

/// Lets settings be a `toml::table`, or have one as a member, for keys that no struct can foresee.

#include "troupe/codec/decode.hpp"

#include <toml++/toml.h>

template <>
struct troupe::codec::foreign<toml::table> {
  /// Variables are expanded, and dates and times are text.
  static void read(const reader& in, toml::table& out);
};
