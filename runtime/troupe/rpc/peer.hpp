#pragma once

#include "troupe/core/backoff.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/rpc/link.hpp"
#include "troupe/rpc/provider_options.hpp"

namespace troupe::rpc {

/// One loop's way to one endpoint. It connects for the first call. After a failure it is set aside,
/// and probes until the endpoint is back.
class peer : public std::enable_shared_from_this<peer> {
public:
  peer(location place, std::shared_ptr<const provider_options> options, logger log);

  bool is_aside() const noexcept { return is_aside_; }

  /// Null unless it is connected.
  const std::shared_ptr<link>& open_link() const noexcept { return link_; }

  /// Null if it cannot connect, or not by `deadline`.
  task<std::shared_ptr<link>> connected(time_point deadline);

  /// Lets the calls under way end, and does nothing more.
  void retire();

  location place;
  /// For the balancer's weighted turns.
  std::int64_t credit = 0;

private:
  void dial();
  void on_news(link::news heard, std::string_view cause);
  void set_aside(std::string_view cause);
  void take_back();

  loop& home_ = loop::here();
  std::shared_ptr<const provider_options> options_;
  logger log_;
  std::shared_ptr<link> link_;
  fiber_ptr dialling_;
  condition changed_;
  timer probe_;
  backoff delays_;
  bool is_aside_ = false;
  /// The kernel would accept a connection for it, so only a heartbeat shows that it is back.
  bool was_silent_ = false;
  bool is_retired_ = false;
};

} // namespace troupe::rpc
