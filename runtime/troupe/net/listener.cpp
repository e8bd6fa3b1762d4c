#include "troupe/net/listener.hpp"

#include "troupe/core/error.hpp"
#include "troupe/net/sockets.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

namespace troupe::net {
namespace {

descriptor open_socket(const address& wanted) {
  const auto failure = [&](std::string_view cause) {
    return unavailable(fmt::format("cannot listen on {}: {}", wanted.text(), cause));
  };
  const auto found = look_up(wanted, AI_PASSIVE);
  if (!found)
    throw failure(found.error().message());
  const bool everywhere = wanted.host.empty();

  // One IPv6 socket serves every interface in both families. A name is best reached over IPv4.
  std::vector<const addrinfo*> choices;
  for (const bool preferred : {true, false})
    for (const auto* choice = found.value().get(); choice != nullptr; choice = choice->ai_next)
      if ((choice->ai_family == (everywhere ? AF_INET6 : AF_INET)) == preferred)
        choices.push_back(choice);

  for (const auto* choice : choices) {
    descriptor socket{::socket(choice->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    if (!socket && choice != choices.back())
      continue;
    if (!socket)
      break;
    set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1); // Accepted sockets inherit it.
    if (choice->ai_family == AF_INET6)
      set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(socket.get(), choice->ai_addr, choice->ai_addrlen) != 0 ||
        listen(socket.get(), SOMAXCONN) != 0)
      throw failure(system_message(errno));
    return socket;
  }
  throw failure(system_message(errno));
}

descriptor share_socket(const descriptor& inherited) {
  descriptor socket{fcntl(inherited.get(), F_DUPFD_CLOEXEC, 0)};
  if (!socket || fcntl(socket.get(), F_SETFL, fcntl(socket.get(), F_GETFL) | O_NONBLOCK) != 0)
    throw unavailable("cannot use the inherited socket: " + system_message(errno));
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

} // namespace

int listener::join(const member& joining, bool binds) {
  const std::lock_guard lock{mutex_};
  if (!binds) {
    bound_ = wanted_;
  } else if (!socket_) {
    socket_ = inherited_ ? share_socket(*inherited_) : open_socket(wanted_);
    bound_ = address::local(socket_.get());
  }
  members_.push_back(&joining);
  return socket_.get();
}

descriptor listener::leave(const member& leaving) {
  const std::lock_guard lock{mutex_};
  std::erase(members_, &leaving);
  return members_.empty() ? std::move(socket_) : descriptor{};
}

std::weak_ptr<accept_watch>& listener::watch_on(const loop& home) {
  const std::lock_guard lock{mutex_};
  return watches_[&home];
}

bool listener::connect(std::shared_ptr<pipe> client) {
  std::unique_lock lock{mutex_};
  if (members_.empty() || refusing_)
    return false;
  const auto& chosen =
      *std::ranges::min(members_, {}, [](const member* each) { return each->load.load(); });
  lock.unlock();
  chosen.take({.memory = std::move(client)});
  return true;
}

std::size_t listener::lightest() const {
  const std::lock_guard lock{mutex_};
  auto least = SIZE_MAX;
  for (const auto* each : members_)
    least = std::min(least, each->load.load(std::memory_order_relaxed));
  return least;
}

void listener::refuse_all() {
  const std::lock_guard lock{mutex_};
  refusing_ = true;
  if (socket_ && !inherited_)
    shutdown(socket_.get(), SHUT_RDWR);
}

std::optional<address> listener::bound() const {
  const std::lock_guard lock{mutex_};
  return bound_;
}

} // namespace troupe::net
