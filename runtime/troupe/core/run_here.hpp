#pragma once

#include "troupe/core/task.hpp"

namespace troupe {

/// Runs `work` to its end on a loop of its own, on the calling thread, and rethrows what it throws.
void run_here(task_function work);

} // namespace troupe
