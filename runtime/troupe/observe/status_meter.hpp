#pragma once

#include "troupe/observe/metric_registry.hpp"

namespace troupe {

/// Times one kind of request, and counts it by status. One thread writes to it, and takes a lock
/// only for the first request with each status.
class status_meter {
public:
  /// The registry and both definitions must outlive it.
  status_meter(metric_registry& metrics, metric_owner owner, const metric_definition& counter,
               const metric_definition& seconds, std::initializer_list<metric_label> labels);

  void count(int status, duration took);

private:
  metric_registry& metrics_;
  metric_owner owner_;
  const metric_definition& counter_;
  std::vector<std::pair<std::string, std::string>> labels_;
  metric_cell_ptr seconds_;
  std::vector<std::pair<int, metric_cell_ptr>> statuses_;
};

} // namespace troupe
