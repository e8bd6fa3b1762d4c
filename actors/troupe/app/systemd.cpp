#include "troupe/app/systemd.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

// Both protocols are a stable interface, documented in sd_notify(3) and sd_listen_fds(3) for
// programs that do not link libsystemd.

namespace troupe {
namespace {

constexpr int first_socket = 3;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_tcp_listener(int socket) {
  const auto option = [&](int name) {
    int value = 0;
    socklen_t size = sizeof value;
    getsockopt(socket, SOL_SOCKET, name, &value, &size);
    return value;
  };
  return option(SO_ACCEPTCONN) != 0 &&
         (option(SO_DOMAIN) == AF_INET || option(SO_DOMAIN) == AF_INET6);
}

/// Whether binding `wanted` would collide with `bound`.
bool overlaps(const net::address& wanted, const net::address& bound) {
  return wanted.port == bound.port &&
         (wanted.host == bound.host || wanted.is_wildcard() || bound.is_wildcard() ||
          (wanted.host == "localhost" && bound.is_loopback()));
}

/// Returns whether a unit has taken it: by `name`, or if that is empty, by its address.
bool offer(plan& layout, const std::shared_ptr<const descriptor>& socket, std::string_view name) {
  const auto bound = net::address::local(socket->get());
  auto& node = layout.node;
  if (!node.inherited && (name.empty() ? node.listen && overlaps(*node.listen, bound)
                                       : name == unit_spec::node_name)) {
    node.listen = bound;
    node.inherited = socket;
    return true;
  }
  const auto taker = std::ranges::find_if(layout.units, [&](const auto& unit) {
    return unit->kind == unit_kind::service && !(unit->http && unit->http->inherited) &&
           (name.empty() ? unit->http && overlaps(unit->http->listen, bound) : name == unit->name);
  });
  if (taker == layout.units.end())
    return false;
  *taker = (*taker)->with_socket(socket);
  return true;
}

} // namespace

void notify_service_manager(std::string_view state) {
  const auto path = variable("NOTIFY_SOCKET");
  sockaddr_un address{};
  if (path.empty() || path.size() >= sizeof address.sun_path)
    return;
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@')
    address.sun_path[0] = '\0';
  const descriptor socket{::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  sendto(socket.get(), state.data(), state.size(), MSG_DONTWAIT | MSG_NOSIGNAL,
         reinterpret_cast<sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

void adopt_sockets(plan& layout) {
  if (parse_number<pid_t>(variable("LISTEN_PID")) != getpid())
    return;
  auto names = variable("LISTEN_FDNAMES");
  const int end = first_socket + parse_number<std::uint16_t>(variable("LISTEN_FDS")).value_or(0);
  for (int number = first_socket; number < end; ++number) {
    const auto name = take_until(names, ':');
    if (!is_tcp_listener(number))
      throw config_error{
          fmt::format("the socket {} from systemd is not a listening TCP socket; use ListenStream= "
                      "with a port, and Accept=no",
                      quote(name))};
    fcntl(number, F_SETFD, FD_CLOEXEC);
    const auto socket = std::make_shared<const descriptor>(number);
    if (!offer(layout, socket, name) && !offer(layout, socket, ""))
      throw config_error{
          fmt::format("the socket {} from systemd, on {}, fits no service; give one that address, "
                      "or set FileDescriptorName= to its name",
                      quote(name), net::address::local(number).text())};
  }
}

} // namespace troupe
