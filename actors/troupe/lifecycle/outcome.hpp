#pragma once

#include "troupe/core/result.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace troupe {

/// Each value is the exit code that `app::main` gives for it.
enum class exit_status : std::uint8_t {
  clean = 0,
  /// A unit that is not optional ended failed, or one of its hooks did.
  failed = 1,
  bad_usage = 2,
  /// Shutdown cut something short. It outranks `failed`.
  abandoned = 3,
};

/// Gets the outcome of a start, an install, an uninstall or a reload.
using completion = std::function<void(const result<>&)>;

/// How an app ended.
struct outcome {
  exit_status status = exit_status::clean;
  /// Why it stopped.
  std::string reason;
  /// What failed or was cut short.
  std::vector<std::string> problems;

  int exit_code() const noexcept { return static_cast<int>(status); }
};

/// Whether a shutdown first serves on for `shutdown.notice`, so that balancers catch up.
enum class notice : std::uint8_t { skip, give };

} // namespace troupe
