#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/core/time.hpp"

#include <stop_token>

namespace troupe::backend {

/// Blocks until `socket` is ready, for a client library that connects on the offload pool: they
/// resolve names, load certificates and hash passwords without yielding. Throws `cancelled`, or
/// `unreachable` at `deadline`.
io_events block_until_ready(int socket, io_events wanted, time_point deadline,
                            const std::stop_token& stop);

} // namespace troupe::backend
