#pragma once

#include "troupe/core/time.hpp"
#include "troupe/redis/command.hpp"

namespace troupe::redis_driver {

std::string_view name_of(const redis_command& command) noexcept;

/// Throws `redis_error`, naming what to use instead, if the command would change the state of its
/// connection.
void refuse_stateful(const redis_command& command);

/// How long the server may hold the command: `duration::max()` for ever; empty if it never does.
std::optional<duration> blocking_time(const redis_command& command);

/// Whether the server refuses with these words only for a while.
bool is_passing(std::string_view refusal) noexcept;

} // namespace troupe::redis_driver
