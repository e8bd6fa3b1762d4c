#include "troupe/net/sockets.hpp"

#include <fmt/format.h>

namespace troupe::net {

result<address_list> look_up(const address& name, int flags) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = flags | AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const int status = getaddrinfo(name.host.empty() ? nullptr : name.host.c_str(),
                                 std::to_string(name.port).c_str(), &hints, &found);
  if (status != 0)
    return unreachable(fmt::format("cannot resolve {}: {}", name.host, gai_strerror(status)));
  return address_list{found, freeaddrinfo};
}

void set_option(int socket, int level, int name, int value) noexcept {
  setsockopt(socket, level, name, &value, sizeof value);
}

} // namespace troupe::net
