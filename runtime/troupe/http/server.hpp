#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/http/connection.hpp"
#include "troupe/http/endpoint.hpp"
#include "troupe/http/observer.hpp"
#include "troupe/http/probes.hpp"
#include "troupe/http/response_writer.hpp"
#include "troupe/net/acceptor.hpp"
#include "troupe/net/port.hpp"

namespace troupe::http {

class router;

/// Serves HTTP/1.1 on one loop. It answers the probes itself; other requests wait until it is given
/// a router. It outlives its routers, so connections survive a restart of the service behind it.
class server final : public net::port {
public:
  /// Listens at once, or throws. `changed` is notified when the last connection has gone.
  server(loop& home, endpoint options, std::shared_ptr<net::listener> source,
         std::shared_ptr<const probes> process, telemetry outputs, condition& changed);
  ~server() override;

  /// Dispatches to `routes`, running coroutine handlers in `handlers`. Both must last until `hold`
  /// has been called and `handlers` is empty.
  void serve(const router& routes, task_group& handlers);

  void hold() override;

  /// Stops accepting. Requests that have begun are answered, with 503 if there is no router, and
  /// connections are closed once they are quiet.
  void close() override;

  bool drained() const noexcept override { return connections_.empty(); }

  void give_up_handlers() override;

  std::size_t drop_connections() override;

private:
  friend connection;

  void accept(net::arrival accepted);
  void proceed_all();
  void remove(connection& ended);
  void publish_load();
  std::unique_ptr<exchange> lend_exchange();
  void take_back(std::unique_ptr<exchange> used);

  /// `visit` may destroy the connection that it is given.
  template <class Visit>
  void for_each_connection(Visit visit);

  loop& home_;
  endpoint options_;
  std::shared_ptr<const probes> probes_;
  condition& changed_;
  telemetry telemetry_;
  observer observer_{telemetry_};
  response_writer writer_;
  const router* router_ = nullptr;
  task_group* handlers_ = nullptr;
  std::size_t waiting_ = 0;
  bool closing_ = false;
  net::pressure pressure_{home_, options_.limits.max_buffered.bytes, options_.limits.max_wait,
                          [this] { proceed_all(); }};
  std::vector<std::unique_ptr<exchange>> spare_;
  boost::intrusive::list<connection> connections_;
  net::acceptor acceptor_;
};

} // namespace troupe::http
