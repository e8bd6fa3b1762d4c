#pragma once

#include "troupe/root/plan.hpp"

namespace troupe {

/// The effective values of `source` as TOML, each with where it came from, and secrets masked.
std::string list_config(const config& source, const catalog& known);

/// A JSON Schema of the whole config, with the settings of each type of unit.
std::string config_schema(const catalog& known);

} // namespace troupe
