#pragma once

#include "troupe/backend/stock.hpp"

namespace troupe::backend {

/// A connection that one caller has to itself, on the loop that reserved it. If one of its calls is
/// given up, the connection is closed.
class lease {
public:
  lease(std::shared_ptr<lane> owner, std::weak_ptr<connection> reserved) noexcept
      : lane_(std::move(owner)), reserved_(std::move(reserved)) {}
  lease(lease&&) noexcept = default;
  ~lease() { release(); }

  void start(call& request);
  task<> perform(call& request);

  /// Null once it has been lost or released.
  connection_ptr get() const noexcept { return reserved_.lock(); }

  /// Gives the connection back. `last`, if not null, is sent first and not awaited.
  void release(call* last = nullptr) noexcept;

private:
  std::shared_ptr<lane> lane_;
  std::weak_ptr<connection> reserved_;
};

/// Connections to one server, shared by all loops. Each is opened when it is needed, and moves to
/// the loop that has calls for it. No call is ever sent twice.
class pool {
public:
  pool(std::shared_ptr<meter> meter, const component_config& config, pool_options options)
      : stock_(std::make_shared<stock>(std::move(meter), config, std::move(options))) {}

  /// Closes, if that has not been done.
  ~pool() { begin_close(); }

  // -- from any loop ----------------------------------------------------------------------------

  /// Follow it with `call::finished`.
  void start(call& request);
  task<> perform(call& request);
  task<lease> reserve();

  duration timeout() const noexcept { return stock_->timeout; }
  const std::string& name() const noexcept { return stock_->meter->name(); }

  // -- for a component's hooks ------------------------------------------------------------------

  task<> connect();

  /// From a failure until the next success, calls fail at once.
  task<> ping();

  /// Takes the verdict of another pool's ping of the same server.
  void judge(bool answers) { stock_->judge(answers); }

  /// Logs a server that does not answer a last ping, then closes.
  task<> disconnect();
  task<> close();

private:
  const std::shared_ptr<lane>& here();
  task<> probe(duration limit);
  void begin_close(const std::function<callback()>& make_done = {});

  std::shared_ptr<stock> stock_;
  per_loop<std::shared_ptr<lane>> lanes_;
};

} // namespace troupe::backend
