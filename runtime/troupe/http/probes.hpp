#pragma once

#include <atomic>
#include <optional>
#include <string>

namespace troupe::http {

/// What every server in a process says about that process. Any thread may call it.
class probes {
public:
  virtual ~probes() = default;

  /// What `/readyz` says is not ready; empty if all is.
  virtual std::optional<std::string> unready() const = 0;

  /// Once set, every reply closes its connection.
  std::atomic<bool> leaving = false;
};

} // namespace troupe::http
