#pragma once

#include "troupe/core/throttle.hpp"
#include "troupe/net/acceptor.hpp"
#include "troupe/net/port.hpp"
#include "troupe/net/pressure.hpp"
#include "troupe/rpc/door.hpp"

namespace troupe::rpc {

/// One instance's RPC, on any number of listeners and through its door.
class server final : public net::port {
public:
  /// `changed` is notified when the last connection has gone.
  server(loop& home, std::string service, const std::optional<endpoint>& configured,
         telemetry outputs, condition& changed);
  ~server() override;

  /// Listens at once, or throws. Returns false if it has only changed the options of that listener.
  bool listen(const endpoint& options, const std::shared_ptr<net::listener>& source);

  /// Calls `visit(const endpoint&, net::address bound)` for each listener.
  void each_listener(const unique_function<void(const endpoint&, net::address)>& visit) const;

  const std::shared_ptr<rpc::door>& door() const noexcept { return door_; }

  /// Calls through it are refused from now on. `close` leaves it open.
  void shut_door() noexcept { door_->calls = nullptr; }

  /// As `dispatcher::serve`.
  void serve(const methods& table, task_group& handlers);

  void hold() override;
  void close() override;
  bool drained() const noexcept override { return connections_.empty(); }
  void give_up_handlers() override { calls_.give_up_handlers(); }
  std::size_t drop_connections() override;

private:
  class connection;
  struct entrance;

  void accept(const entrance& through, net::arrival accepted);
  void advance_all();
  void remove(const connection& ended);
  void publish_load();

  loop& home_;
  condition& changed_;
  dispatcher calls_;
  net::pressure pressure_;
  std::shared_ptr<rpc::door> door_;
  std::list<entrance> entrances_;
  std::list<std::shared_ptr<connection>> connections_;
  time_point closing_since_ = never;
  throttle warnings_{std::chrono::seconds{1}};
};

} // namespace troupe::rpc
