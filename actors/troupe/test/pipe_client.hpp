#pragma once

#include "troupe/core/result.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/net/listener.hpp"
#include "troupe/test/pending.hpp"

namespace troupe::test {

/// Sends one HTTP request through a pipe. `server` is null if nothing listens.
pending<result<http::client_response>> send_through_pipe(net::listener* server,
                                                         const http::client_request& request);

} // namespace troupe::test
