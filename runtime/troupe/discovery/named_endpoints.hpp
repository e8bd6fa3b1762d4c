#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/rpc/provider_options.hpp"
#include "troupe/rpc/roll.hpp"

namespace troupe::discovery {

/// The endpoints that a config names, with each host name resolved again and again. A name that
/// cannot be resolved keeps the addresses that it had. It belongs to one loop.
class named_endpoints : public std::enable_shared_from_this<named_endpoints> {
public:
  named_endpoints(const std::vector<rpc::fixed_endpoint>& given, logger log);

  const std::shared_ptr<rpc::roll>& places() const noexcept { return places_; }

  /// Returns once each name has been tried.
  task<> start();
  void stop();

private:
  struct name {
    rpc::location given;
    std::vector<rpc::location> found = {};
    fiber_ptr following = {};
    bool is_tried = false;
    bool has_failed = false;
  };

  task<> follow(name& asked);
  task<> resolve(name& asked);

  std::vector<name> names_;
  logger log_;
  std::shared_ptr<rpc::roll> places_ = std::make_shared<rpc::roll>();
  condition changed_;
};

} // namespace troupe::discovery
