#pragma once

#include "troupe/discovery/providers.hpp"
#include "troupe/lifecycle/directory.hpp"
#include "troupe/lifecycle/history.hpp"
#include "troupe/lifecycle/loop_pool.hpp"
#include "troupe/lifecycle/readiness.hpp"
#include "troupe/lifecycle/status_board.hpp"
#include "troupe/observe/metric_registry.hpp"
#include "troupe/observe/tracer.hpp"
#include "troupe/rpc/grpc_port.hpp"

namespace troupe {

/// What all the actors of one app share. Any thread may use each part but the history.
struct app_context {
  app_context(std::shared_ptr<platform> where, const logger& root_log)
      : host(std::move(where)), log(root_log.counting_faults(faults)), loops(*host, log) {}

  std::shared_ptr<platform> host;
  /// Those outside any unit.
  std::shared_ptr<std::atomic<std::uint64_t>> faults =
      std::make_shared<std::atomic<std::uint64_t>>();
  logger log;
  loop_pool loops;
  troupe::readiness readiness;
  status_board board;
  troupe::directory directory;
  troupe::history history{host->wall()};
  metric_registry metrics;
  /// For reading an instance's settings from another thread than its own.
  std::mutex settings_mutex;

  // These are set before any unit starts.
  /// Null unless traces are exported.
  std::shared_ptr<troupe::tracer> tracer;
  std::shared_ptr<discovery::cluster> cluster;
  std::shared_ptr<discovery::providers> providers;
  /// Null unless the program uses gRPC.
  grpc_port_maker make_grpc = nullptr;
};

} // namespace troupe
