// `paced_client PORT PATH RATE SECONDS` sends GETs to loopback over 64 connections, at random
// moments that do not depend on the replies, and prints the 99th percentile of their times in
// seconds. A time counts from when the request was due, so a server that stalls cannot hide it.

#include <fmt/format.h>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <random>
#include <utility>
#include <vector>

namespace {

constexpr std::size_t connection_count = 64;

double now() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

void require(bool holds, const char* what) {
  if (!holds)
    throw std::runtime_error{what};
}

int connect_to(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<std::uint16_t>(port));
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  const int made = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  require(made >= 0 && connect(made, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 &&
              setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0,
          "cannot connect");
  return made;
}

} // namespace

int main(int argc, char** argv) {
  require(argc == 5, "usage: paced_client PORT PATH RATE SECONDS");
  const auto request = fmt::format("GET {} HTTP/1.1\r\nHost: bench\r\n\r\n", argv[2]);
  const int poller = epoll_create1(0);
  std::array<int, connection_count> sockets{};
  std::array<double, connection_count> due_at{};
  std::deque<std::size_t> idle;
  for (std::size_t i = 0; i < connection_count; ++i) {
    epoll_event event{EPOLLIN, {.u64 = i}};
    epoll_ctl(poller, EPOLL_CTL_ADD, sockets[i] = connect_to(std::stoi(argv[1])), &event);
    idle.push_back(i);
  }

  std::mt19937_64 random{std::random_device{}()};
  std::exponential_distribution<double> gap{std::stod(argv[3])};
  std::vector<double> times;
  const double warm = now() + 0.2;
  const double end = warm + std::stod(argv[4]);
  for (double due = now(); due < end || idle.size() < connection_count;) {
    require(now() < end + 20, "the server does not answer");
    for (; due < end && due <= now() && !idle.empty(); idle.pop_front()) {
      due_at[idle.front()] = std::exchange(due, due + gap(random));
      require(send(sockets[idle.front()], request.data(), request.size(), 0) > 0, "cannot send");
    }
    std::array<epoll_event, connection_count> ready{};
    for (int i = 0, count = epoll_wait(poller, ready.data(), ready.size(), 0); i < count; ++i) {
      const auto which = ready[i].data.u64;
      std::array<char, 1024> reply{};
      require(recv(sockets[which], reply.data(), reply.size() - 1, 0) > 0 &&
                  std::string_view{reply.data()}.starts_with("HTTP/1.1 200"),
              "a request has failed");
      if (due_at[which] > warm)
        times.push_back(now() - due_at[which]);
      idle.push_back(which);
    }
  }
  std::ranges::sort(times);
  fmt::print("{}\n", times.at(times.size() * 99 / 100));
}
