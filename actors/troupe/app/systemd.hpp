#pragma once

#include "troupe/root/plan.hpp"

namespace troupe {

/// Sends `state`, such as "READY=1", to the service manager, if there is one. It never waits.
void notify_service_manager(std::string_view state);

/// Gives each socket that the service manager has passed to the unit that it is named after, or
/// else to the one whose address it has. Throws `config_error` for one that fits no unit.
void adopt_sockets(plan& layout);

} // namespace troupe
