#pragma once

#include "troupe/config/config.hpp"

#include <toml++/toml.h>

namespace troupe {

/// Parses within the limits of `config`. Throws `config_error`, which calls the text `name`.
toml::table parse_toml(std::string_view text, std::string_view name);

config_error too_deep(std::string_view name, std::size_t line);

} // namespace troupe
