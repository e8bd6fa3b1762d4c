#pragma once

#include "troupe/config/config.hpp"

#include <span>
#include <variant>

namespace troupe {

/// What the program has been asked to do.
struct command_line {
  /// `--config`, else `$TROUPE_CONFIG`, else `troupe.toml`.
  std::string file;
  /// That file, with each `--set`.
  config source;
  bool check_only = false;

  /// Gives an exit code instead once it has printed help or an error.
  static std::variant<command_line, int> parse(std::span<const char* const> arguments);
};

/// Writes lines to standard error, with their control characters escaped.
void print_error(std::string_view lines);

} // namespace troupe
