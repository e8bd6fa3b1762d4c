#pragma once

#include "troupe/http/probes.hpp"

#include <functional>
#include <map>
#include <mutex>

namespace troupe {

/// All that keeps the process from being ready. Any thread may call it.
class readiness final : public http::probes {
public:
  enum class source : std::uint8_t { app, unit, hook, component, loop };

  struct subject {
    source from;
    std::string name;
    std::size_t instance = 0;

    friend auto operator<=>(const subject&, const subject&) = default;
  };

  enum class milestone : std::uint8_t { ready, leaving };

  /// Has `watcher` told, once each, when all is ready and when the shutdown begins. It must be
  /// quick.
  void watch(std::function<void(milestone)> watcher);

  /// Nothing is ready from now on.
  void leave();

  void set(subject about, std::string problem);
  void clear(const subject& about);
  std::optional<std::string> unready() const override;

private:
  mutable std::mutex mutex_;
  std::map<subject, std::string> problems_;
  std::function<void(milestone)> watcher_;
  bool has_been_ready_ = false;
};

} // namespace troupe
