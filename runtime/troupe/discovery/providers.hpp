#pragma once

#include "troupe/discovery/cluster.hpp"
#include "troupe/observe/metric_registry.hpp"
#include "troupe/rpc/provider_options.hpp"

namespace troupe::rpc {
class balancer;
}

namespace troupe::discovery {

/// An app's providers. Those for one service share its endpoints, and those on one loop also its
/// connections, until the last is let go. Any loop may call it.
class providers {
public:
  providers(std::shared_ptr<cluster> known, rpc::provider_map configured, logger log,
            metric_registry& metrics)
      : cluster_(std::move(known)), configured_(std::move(configured)), log_(std::move(log)),
        metrics_(metrics) {}

  /// For the caller's loop, on which it must be let go too. It waits only for names to be resolved,
  /// and briefly.
  task<std::shared_ptr<rpc::balancer>> acquire(std::string service);

private:
  struct shared;

  std::shared_ptr<cluster> cluster_;
  const rpc::provider_map configured_;
  logger log_;
  metric_registry& metrics_;
  std::mutex mutex_;
  std::map<std::pair<std::string, const loop*>, std::weak_ptr<shared>> held_;
  std::map<const loop*, std::size_t> writers_;
};

} // namespace troupe::discovery
