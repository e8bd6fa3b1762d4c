#pragma once

#include "troupe/core/io_watch.hpp"
#include "troupe/core/task.hpp"
#include "troupe/net/address.hpp"
#include "troupe/net/stream.hpp"

#include <vector>

namespace troupe::net {

/// The numeric addresses of `server`, in the resolver's order. Throws `unreachable`.
task<std::vector<address>> resolve(address server, time_point deadline);

/// Connects to the first of `server`'s addresses that answers. With `tls`, it shakes hands and
/// checks the server's name, or else `name`. Throws `unreachable`, or `unauthorized` if the
/// certificate is refused.
task<stream> dial(address server, const tls_context* tls, time_point deadline,
                  std::string name = {});

/// Waits for a socket that nothing else watches. Throws `unreachable` at `deadline`.
task<> until_ready(int socket, io_events wanted, time_point deadline);

/// Has small writes sent at once, and a peer that has vanished noticed within a minute.
void tune_client_socket(int socket) noexcept;

} // namespace troupe::net
