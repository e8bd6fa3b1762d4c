#pragma once

#include "troupe/discovery/cluster.hpp"
#include "troupe/http/server.hpp"
#include "troupe/lifecycle/listeners.hpp"
#include "troupe/rpc/grpc_port.hpp"
#include "troupe/rpc/server.hpp"
#include "troupe/unit/service.hpp"

namespace troupe {

struct seat;

/// What one life of a service has registered.
struct service_offer {
  explicit service_offer(std::shared_ptr<scope> owner) : routes(std::move(owner)) {}

  http::router routes;
  rpc::methods methods;
  /// Null if there are none.
  std::shared_ptr<const grpc_registry> grpc;
};

/// A seat's servers, as one. Each is made when an instance first has something for it.
class ports final : public net::port {
public:
  explicit ports(seat& place) noexcept : seat_(place) {}

  /// Has the service register its handlers, and listens for them. Throws.
  void enroll(service_hooks& service, service_offer& into);

  /// A further RPC listener, or new options for one that it has. Throws.
  net::address listen(const rpc::endpoint& options);

  /// Serves until `hold`, and enters discovery. Both must last until then, and `handlers` is empty.
  void serve(const service_offer& registered, task_group& handlers);

  /// Leaves discovery until the next `serve`.
  void withdraw() noexcept;

  /// Takes no more calls from this process, which `close` does not stop.
  void shut_door() noexcept;

  /// The shortest time that a request may wait for the next instance.
  duration patience() const;

  void hold() override;
  void close() override;
  bool drained() const noexcept override;
  void give_up_handlers() override;
  std::size_t drop_connections() override;

private:
  telemetry outputs() const;
  void enroll_http(const http::router& routes);
  void announce(protocol spoken, const net::listener& source, std::string_view scheme) const;
  void advertise();

  seat& seat_;
  std::unique_ptr<http::server> http_;
  std::unique_ptr<rpc::server> rpc_;
  std::unique_ptr<grpc_port> grpc_;
  std::vector<net::port*> all_;
  /// Set while the door is on it.
  std::shared_ptr<rpc::roll> roll_;
  std::vector<discovery::registration> adverts_;
  bool is_advertised_ = false;
};

} // namespace troupe
