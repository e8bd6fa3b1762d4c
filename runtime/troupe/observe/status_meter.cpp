#include "troupe/observe/status_meter.hpp"

namespace troupe {

status_meter::status_meter(metric_registry& metrics, metric_owner owner,
                           const metric_definition& counter, const metric_definition& seconds,
                           std::initializer_list<metric_label> labels)
    : metrics_(metrics), owner_(std::move(owner)), counter_(counter),
      seconds_(metrics.cell(seconds, owner_, labels).cell) {
  for (const auto& [name, value] : labels)
    labels_.emplace_back(name, value);
}

void status_meter::count(int status, duration took) {
  seconds_->observe_alone(std::chrono::duration<double>{took}.count());
  auto counted = std::ranges::find(statuses_, status, &std::pair<int, metric_cell_ptr>::first);
  if (counted == statuses_.end()) {
    const auto code = std::to_string(status);
    std::vector<metric_label> labels{{"status", code}};
    for (const auto& [name, value] : labels_)
      labels.push_back({name, value});
    counted = statuses_.emplace(counted, status, metrics_.cell(counter_, owner_, labels).cell);
  }
  counted->second->add_alone(1);
}

} // namespace troupe
