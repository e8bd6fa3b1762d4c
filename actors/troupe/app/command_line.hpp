#pragma once

#include "troupe/config/config.hpp"

#include <span>
#include <variant>

namespace troupe {

/// What the program has been asked to do.
struct command_line {
  /// Those after `run` talk to a running node.
  enum class verb : std::uint8_t {
    serve,
    check,
    print_config,
    schema,
    run,
    status,
    events,
    install,
    uninstall,
    stop
  };

  verb action = verb::serve;
  /// `--config`, else `$TROUPE_CONFIG`, else `troupe.toml`.
  std::string file;
  /// That file, with each `--set`.
  config source;
  /// For `run`, `install` and `uninstall`.
  std::string unit;
  /// What follows the unit: a command's arguments, or the keys of a unit's table.
  std::vector<std::string> arguments;
  bool as_json = false;
  bool whole_cluster = false;
  bool with_notice = false;

  /// Gives an exit code instead once it has printed help or an error.
  static std::variant<command_line, int> parse(std::span<const char* const> words);
};

} // namespace troupe
