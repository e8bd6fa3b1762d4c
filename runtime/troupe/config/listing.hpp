#pragma once

#include "troupe/codec/outline.hpp"
#include "troupe/config/document.hpp"

namespace troupe {

/// The `effective` values of a config as TOML, each with where in `source` it came from.
std::string list_values(const codec::outline& effective, const document& source);

} // namespace troupe
