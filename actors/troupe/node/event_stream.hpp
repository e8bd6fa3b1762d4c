#pragma once

#include "troupe/http/request.hpp"
#include "troupe/lifecycle/history.hpp"

namespace troupe {

/// Serves the history as server-sent events, each subscriber at its own pace.
class event_stream {
public:
  static constexpr std::size_t max_subscribers = 1000;

  explicit event_stream(history& events) noexcept : events_(events) {}

  /// Ends once the node is stopping and all has been sent.
  task<> serve(http::request& req);

private:
  std::string read_from(std::uint64_t& next, bool with_steps) const;

  history& events_;
  std::size_t subscribers_ = 0;
};

} // namespace troupe
