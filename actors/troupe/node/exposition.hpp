#pragma once

#include "troupe/lifecycle/app_context.hpp"

namespace troupe {

/// All of an app's metrics, in Prometheus's text format. It waits for no other loop.
std::string expose_metrics(const app_context& app);

} // namespace troupe
