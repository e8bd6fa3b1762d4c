#pragma once

#include "troupe/kafka/library.hpp"

namespace troupe::kafka_driver {

using properties = std::vector<std::pair<std::string, std::string>>;

/// A component's URL and TLS, as the library's properties.
class cluster {
public:
  /// Throws `invalid`.
  explicit cluster(const component_config& config);

  /// The URL's properties override `defaults`. Throws `invalid`.
  owned<rd_kafka_conf_t> configure(const properties& defaults) const;

  duration timeout() const noexcept { return timeout_; }

private:
  properties given_;
  duration timeout_;
};

} // namespace troupe::kafka_driver
