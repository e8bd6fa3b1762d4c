#include "troupe/backend/connection.hpp"

#include <poll.h>

namespace troupe::backend {

bool connection::is_stale() const noexcept {
  pollfd asked{socket(), POLLIN, 0};
  return ::poll(&asked, 1, 0) != 0;
}

void connection::answered(std::exception_ptr failure) {
  auto* first = pending_.front();
  pending_.pop_front();
  if (first != nullptr)
    first->end(std::move(failure));
  else
    --given_up_;
}

void connection::want(io_events wanted) {
  if (!watch_->want(wanted))
    throw unreachable(system_message(errno));
}

} // namespace troupe::backend
