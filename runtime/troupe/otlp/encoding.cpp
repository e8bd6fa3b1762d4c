#include "troupe/otlp/encoding.hpp"

#include "troupe/codec/json_writer.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <map>

// Unlike protobuf's usual JSON, ids are hexadecimal and enums are numbers. 64-bit numbers are text.

namespace troupe::otlp {
namespace {

void write_attribute(std::string& out, const log_field& attribute) {
  out += R"({"key":)";
  json::write(out, attribute.name);
  std::visit(
      [&]<class T>(const T& value) {
        const auto typed = [&](std::string_view type, const auto& written) {
          out.append(R"(,"value":{")").append(type).append(R"(":)");
          json::write(out, written);
        };
        if constexpr (std::is_same_v<T, std::string>)
          typed("stringValue", value);
        else if constexpr (std::is_same_v<T, bool>)
          typed("boolValue", value);
        else if constexpr (std::is_same_v<T, double>)
          std::isfinite(value) ? typed("doubleValue", value)
                               : typed("stringValue", fmt::to_string(value));
        else
          typed(std::in_range<std::int64_t>(value) ? "intValue" : "stringValue",
                fmt::to_string(value));
      },
      attribute.value);
  out += "}}";
}

void write_span(std::string& out, const span_record& span) {
  const auto nanoseconds = [](wall_time moment) {
    return duration{moment.time_since_epoch()}.count();
  };
  const auto to = std::back_inserter(out);
  fmt::format_to(to,
                 FMT_COMPILE(R"({{"traceId":"{:016x}{:016x}","spanId":"{:016x}","kind":{},)"
                             R"("startTimeUnixNano":"{}","endTimeUnixNano":"{}","name":)"),
                 span.context.id[0], span.context.id[1], span.context.span,
                 static_cast<int>(span.kind), nanoseconds(span.start), nanoseconds(span.end));
  json::write(out, span.name);
  if (span.parent != 0)
    fmt::format_to(to, FMT_COMPILE(R"(,"parentSpanId":"{:016x}")"), span.parent);
  if (span.context.state)
    json::write(out += R"(,"traceState":)", *span.context.state);
  if (span.failure) {
    json::write(out += R"(,"status":{"code":2,"message":)", *span.failure);
    out += '}';
  }
  out += R"(,"attributes":[)";
  for (const auto& attribute : span.attributes)
    write_attribute(out += &attribute == span.attributes.data() ? "" : ",", attribute);
  out += "]}";
}

} // namespace

std::string encode(std::span<const span_record> spans) {
  std::map<std::string_view, std::vector<const span_record*>> by_unit;
  for (const auto& span : spans)
    by_unit[span.unit].push_back(&span);
  std::string out = R"({"resourceSpans":[)";
  constexpr std::size_t usual_span_size = 512;
  out.reserve(spans.size() * usual_span_size);
  for (std::string_view separator; const auto& [unit, own] : by_unit) {
    out.append(std::exchange(separator, ",")).append(R"({"resource":{"attributes":[)");
    write_attribute(out, {"service.name", unit});
    out += R"(]},"scopeSpans":[{"scope":{"name":"troupe"},"spans":[)";
    for (const auto* span : own)
      write_span(out += span == own.front() ? "" : ",", *span);
    out += "]}]}";
  }
  return out += "]}";
}

} // namespace troupe::otlp
