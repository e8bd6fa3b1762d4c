#include "troupe/net/dial.hpp"

#include "troupe/core/handoff.hpp"
#include "troupe/net/sockets.hpp"

#include <fmt/format.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace troupe::net {
namespace {

task<descriptor> connect_to(address number, time_point deadline) {
  const auto target = look_up(number, AI_NUMERICHOST).value();
  descriptor made{::socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  int failure = made && ::connect(made.get(), target->ai_addr, target->ai_addrlen) == 0 ? 0 : errno;
  if (failure == EINPROGRESS) {
    co_await until_ready(made.get(), {.write = true}, deadline);
    socklen_t size = sizeof failure;
    getsockopt(made.get(), SOL_SOCKET, SO_ERROR, &failure, &size);
  }
  // With nothing listening on a local port, the kernel may pick that very port to connect from.
  if (failure == 0 && address::local(made.get()) == address::remote(made.get()))
    failure = ECONNREFUSED;
  if (failure != 0)
    throw unreachable(system_message(failure));
  tune_client_socket(made.get());
  co_return made;
}

} // namespace

task<std::vector<address>> resolve(address server, time_point deadline) {
  if (look_up(server, AI_NUMERICHOST))
    co_return std::vector{server};
  // The resolver cannot be interrupted, so the task does not wait for its thread.
  const handoff<result<address_list>> answer;
  if (!loop::here().host().offload([answer, server] { answer.give(look_up(server, 0)); }))
    throw unreachable("cannot resolve " + server.host + ": too much offloaded work is waiting");
  const auto found = co_await answer.take(deadline);
  if (!found)
    throw unreachable("cannot resolve " + server.host + " in time");
  std::vector<address> numbers;
  for (const auto* each = found->value().get(); each != nullptr; each = each->ai_next)
    numbers.push_back(address::of(*each->ai_addr, each->ai_addrlen));
  co_return numbers;
}

task<stream> dial(address server, const tls_context* tls, time_point deadline, std::string name) {
  const auto numbers = co_await resolve(server, deadline);
  for (auto left = std::ssize(numbers);; --left) {
    try {
      const auto now = loop::here().now();
      stream made{co_await connect_to(numbers.end()[-left], now + (deadline - now) / left), tls,
                  name.empty() ? server.host : name};
      while (const auto wanted = made.shake_hands())
        co_await until_ready(made.socket(), *wanted, deadline);
      co_return made;
    } catch (const error& failure) {
      if (left == 1 || failure.kind() != error_kind::unreachable)
        throw error{failure.kind(), failure.code(),
                    fmt::format("{}: {}", server.text(), failure.message())};
    }
  }
}

task<> until_ready(int socket, io_events wanted, time_point deadline) {
  condition ready;
  io_watch watch{loop::here(), socket, [&](io_events) { ready.notify(); }};
  if (!watch.want(wanted))
    throw unreachable(system_message(errno));
  if (!co_await ready.wait(deadline))
    throw unreachable("no answer");
}

void tune_client_socket(int socket) noexcept {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

} // namespace troupe::net
