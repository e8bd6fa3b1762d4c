#include "troupe/http/observer.hpp"

#include "troupe/core/text.hpp"

namespace troupe::http {
namespace {

constexpr metric_definition requests{metric_kind::counter, "troupe_http_requests_total",
                                     "HTTP requests answered, by route pattern."};
constexpr metric_definition latency{metric_kind::histogram, "troupe_http_request_duration_seconds",
                                    "From a request's arrival to its reply.", latency_buckets};

/// The route of a request that has none, whose method and path may be anything.
constexpr std::string_view unmatched = "unmatched";

trace_context callers_trace(const request& req) {
  const auto header = req.header("traceparent");
  auto trace = header ? trace_context::parse(*header) : std::nullopt;
  if (!trace)
    return {};
  std::string state;
  for (const auto& [name, value] : req.headers())
    if (iequals(name, "tracestate") && !value.empty())
      state.append(state.empty() ? "" : ",").append(value);
  trace->adopt_state(state);
  return std::move(*trace);
}

} // namespace

void observer::begin(observation& seen, time_point now) {
  seen.meter = nullptr;
  seen.began = now;
}

void observer::route_to(observation& seen, const route* matched, const request& req,
                        request_context& context) {
  seen.meter = nullptr;
  if (matched != nullptr) {
    if (matched->meter == nullptr)
      matched->meter = &meter_for(matched->method, matched->label + matched->method.size() + 1);
    seen.meter = matched->meter;
  }
  context.trace = callers_trace(req);
  if (outputs_.spans == nullptr)
    return;
  context.trace.source = outputs_.spans;
  seen.trace = span{context.trace, matched != nullptr ? matched->label : "HTTP", span_kind::server};
  seen.trace.backdate(seen.began);
  context.trace = seen.trace.context();
  seen.trace.set("http.request.method", req.method().substr(0, 16))
      .set("troupe.request_id", req.id());
  if (matched != nullptr)
    seen.trace.set("http.route", seen.meter->pattern);
}

void observer::route_to_probe(observation& seen, std::string_view path) {
  seen.meter = &meter_for("GET", path);
}

void observer::route_to_nobody(observation& seen) {
  seen.meter = &meter_for("", "not_ready");
}

void observer::end(observation& seen, int status, time_point now) {
  auto& meter =
      seen.meter != nullptr ? *std::exchange(seen.meter, nullptr) : meter_for("", unmatched);
  const auto began = std::min(std::exchange(seen.began, never), now);
  meter.cells.count(status, now - began);
  if (!seen.trace.is_recorded())
    return;
  seen.trace.set("http.response.status_code", status);
  if (status >= 500)
    seen.trace.fail("");
  seen.trace.end();
}

route_meter& observer::meter_for(std::string_view method, std::string_view pattern) {
  auto key = fmt::format("{} {}", method, pattern);
  if (const auto known = meters_.find(key); known != meters_.end())
    return known->second;
  route_meter made{std::string{pattern},
                   {outputs_.metrics,
                    outputs_.owner,
                    requests,
                    latency,
                    {{"method", method}, {"route", pattern}}}};
  return meters_.emplace(std::move(key), std::move(made)).first->second;
}

} // namespace troupe::http
