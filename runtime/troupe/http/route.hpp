#pragma once

#include "troupe/core/handler.hpp"
#include "troupe/http/request.hpp"

namespace troupe::http {

using handler = request_handler<request>;

struct route_meter;

struct route {
  std::string method;
  /// Such as "GET /hello/{name}".
  const char* label = nullptr;
  std::vector<std::string> param_names;
  http::handler handler;
  /// Set by the server, at the first request.
  mutable route_meter* meter = nullptr;
};

/// Names a request in logs by its route, since its path may be anything.
inline const char* label_of(const route* matched) noexcept {
  return matched != nullptr ? matched->label : "a request with no route";
}

} // namespace troupe::http
