#pragma once

#include "troupe/root/plan.hpp"

#include <span>

namespace troupe {

class engine;

/// What `app::main` does. `running` is called only if there is something to run.
int run_process(std::span<const char* const> arguments, const catalog& known,
                const unique_function<engine&()>& running);

} // namespace troupe
