#include "support/raw_client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace troupe::test {

raw_client::raw_client(scripted_stage& owner, const net::address& to)
    : stage_(owner), socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(to.port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  if (connect(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    throw unreachable(system_message(errno));
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  stage_.clock->settle();
}

raw_client& raw_client::send(std::string_view bytes) {
  REQUIRE(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
  stage_.clock->settle();
  return *this;
}

raw_client& raw_client::get(std::string_view path) {
  return send(fmt::format("GET {} HTTP/1.1\r\nHost: test\r\n\r\n", path));
}

std::string raw_client::take() {
  std::string taken;
  for (std::array<char, 65536> block{};;) {
    const auto size = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
    closed_ |= size == 0 || (size < 0 && errno != EAGAIN);
    if (size <= 0)
      return taken;
    taken.append(block.data(), static_cast<std::size_t>(size));
  }
}

} // namespace troupe::test
