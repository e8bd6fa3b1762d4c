#pragma once

#include "troupe/rpc/link.hpp"

namespace troupe::rpc {

struct door;

/// Calls an instance in this process, with no socket. The handler runs on a later turn of its own
/// loop, even if that is the caller's.
task<answer> call_through(std::shared_ptr<door> entry, frame request, time_point deadline);

} // namespace troupe::rpc
