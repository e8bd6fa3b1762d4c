#pragma once

#include "troupe/observe/logger.hpp"
#include "troupe/observe/metric_registry.hpp"
#include "troupe/observe/span.hpp"

namespace troupe {

/// Where a server reports. All of it must outlive the server.
struct telemetry {
  logger log;
  metric_registry& metrics;
  metric_owner owner;
  /// Null if traces are not recorded.
  const span_source* spans;
  /// Only HTTP keeps these.
  std::atomic<std::size_t>& connections;
  std::atomic<std::size_t>& suspended_handlers;
};

} // namespace troupe
