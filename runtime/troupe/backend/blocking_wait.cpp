#include "troupe/backend/blocking_wait.hpp"

#include "troupe/core/error.hpp"

#include <poll.h>

namespace troupe::backend {

io_events block_until_ready(int socket, io_events wanted, time_point deadline,
                            const std::stop_token& stop) {
  constexpr int milliseconds_between_checks = 20;
  pollfd asked{socket,
               static_cast<short>((wanted.read ? POLLIN : 0) | (wanted.write ? POLLOUT : 0)), 0};
  while (::poll(&asked, 1, milliseconds_between_checks) <= 0) {
    if (stop.stop_requested())
      throw cancelled{};
    if (std::chrono::steady_clock::now() >= deadline)
      throw unreachable("no answer");
  }
  return {.read = (asked.revents & ~POLLOUT) != 0, .write = (asked.revents & ~POLLIN) != 0};
}

} // namespace troupe::backend
