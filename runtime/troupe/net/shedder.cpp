#include "troupe/net/shedder.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

namespace troupe::net {
namespace {

duration time_since_last_byte(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::chrono::milliseconds{info.tcpi_last_data_recv};
}

} // namespace

bool shedder::look(const queue& from, time_point now) {
  const bool is_shedding = now < shedding_until_;
  const auto limit = is_shedding ? max_wait_ / 5 : max_wait_;
  auto waited = now - from.heeded_since;
  if (waited > limit)
    waited = std::min(waited, std::max(now - from.arrived_by, time_since_last_byte(from.socket)));

  const bool is_late = waited > limit;
  // If it came after the last look, the queue has been empty in between.
  const bool queue_stands = now - waited <= std::exchange(last_look_, now);
  late_since_ = !is_late ? never : queue_stands ? std::min(late_since_, now) : now;
  if (is_late && (is_shedding || now - late_since_ >= max_wait_)) {
    shedding_until_ = after(now, max_wait_);
    return true;
  }
  if (!is_shedding)
    next_look_ = now + std::chrono::milliseconds{1};
  return false;
}

} // namespace troupe::net
