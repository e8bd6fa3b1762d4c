#pragma once

#include "troupe/app/command_line.hpp"

namespace troupe {

/// Carries out a subcommand that talks to the running node, and returns the exit code. Of the
/// config it reads only `[node]`, so that it works without the secrets that the units need. Throws
/// `config_error`, or what went wrong with the node.
int run_remote(const command_line& line);

} // namespace troupe
