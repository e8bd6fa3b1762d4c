#pragma once

#include "troupe/core/loop.hpp"
#include "troupe/observe/logger.hpp"

#include <mutex>
#include <vector>

namespace troupe {

/// An app's loops, each started when it is first asked for. Any thread may call it.
class loop_pool {
public:
  loop_pool(platform& host, logger log) : host_(host), log_(std::move(log)) {}

  /// For the root, the monitor and the node. It never runs users' code.
  loop& control() { return named(control_, "control"); }
  loop& components() { return named(components_, "components"); }
  loop& config() { return named(config_, "config"); }
  loop& discovery() { return named(discovery_, "discovery"); }
  loop& traces() { return named(traces_, "traces"); }
  /// For observers and the host's callbacks.
  loop& observers() { return named(observers_, "observers"); }

  /// The next of `count` loops for units, in turn.
  loop& deal(std::size_t count);

  std::vector<std::shared_ptr<loop>> all() const;

  /// Whether the caller runs on a loop that the app needs in order to start or stop.
  bool is_current() const;
  bool is_observers() const;

private:
  loop& named(loop*& slot, std::string_view name);
  loop& start(std::string name);

  platform& host_;
  logger log_;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<loop>> all_;
  loop* control_ = nullptr;
  loop* components_ = nullptr;
  loop* config_ = nullptr;
  loop* discovery_ = nullptr;
  loop* traces_ = nullptr;
  loop* observers_ = nullptr;
  std::vector<loop*> workers_;
  std::size_t dealt_ = 0;
};

} // namespace troupe
