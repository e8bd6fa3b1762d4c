#pragma once

#include <cstddef>
#include <filesystem>

namespace troupe {

/// The cores this process may use: its affinity, capped by its cgroup's CPU quota.
/// `root` is where `proc` and `sys` are mounted.
std::size_t usable_cores(const std::filesystem::path& root = "/");

} // namespace troupe
