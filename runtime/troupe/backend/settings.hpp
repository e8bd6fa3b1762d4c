#pragma once

#include "troupe/core/component.hpp"
#include "troupe/net/server_url.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/observe/metric_registry.hpp"
#include "troupe/observe/span.hpp"

namespace troupe {

/// Where a component reports to.
struct component_outputs {
  logger log;
  std::shared_ptr<metric_registry> metrics;
  /// For work that no request has begun; null unless traces are exported.
  std::shared_ptr<const span_source> spans;
};

/// What the drivers of servers share.
namespace backend {

inline constexpr duration default_timeout = std::chrono::seconds{10};
inline constexpr std::size_t default_max_calls = 10'000;

/// The component's URL, with the password from wherever the config has it. Throws as
/// `net::server_url::parse` does.
inline net::server_url url_of(const component_config& config, std::uint16_t default_port) {
  return net::server_url::parse(config.url.reveal(), default_port, config.password);
}

} // namespace backend
} // namespace troupe
