#pragma once

#include "troupe/lifecycle/app_context.hpp"
#include "troupe/node/access.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// Describes the node: a built-in service, run on the control loop, that answers for the process.
unit_spec node_spec(const node_options& options, std::shared_ptr<app_context> app);

} // namespace troupe
