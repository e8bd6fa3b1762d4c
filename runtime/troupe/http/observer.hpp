#pragma once

#include "troupe/http/route.hpp"
#include "troupe/observe/status_meter.hpp"
#include "troupe/observe/telemetry.hpp"

#include <unordered_map>

namespace troupe::http {

/// The cells for one route's requests.
struct route_meter {
  std::string pattern;
  status_meter cells;
};

/// One request, from when it has arrived until its reply is written.
struct observation {
  route_meter* meter = nullptr;
  time_point began = never;
  span trace;
};

/// Counts, times and traces one server's requests, by route. It belongs to the server's loop, and
/// takes a lock only for the first request with each route and status.
class observer {
public:
  explicit observer(const telemetry& outputs) : outputs_(outputs) {}

  void begin(observation& seen, time_point now);

  /// Names the route, and puts the request's trace in `context`.
  void route_to(observation& seen, const route* matched, const request& req,
                request_context& context);
  void route_to_probe(observation& seen, std::string_view path);
  /// For a request that has come while the service is not ready.
  void route_to_nobody(observation& seen);

  void end(observation& seen, int status, time_point now);

private:
  route_meter& meter_for(std::string_view method, std::string_view pattern);

  const telemetry& outputs_;
  std::unordered_map<std::string, route_meter> meters_;
};

} // namespace troupe::http
