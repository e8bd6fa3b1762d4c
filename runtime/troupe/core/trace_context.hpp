#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace troupe {

struct span_source;

/// Where the running code stands in a distributed trace, as in W3C Trace Context.
struct trace_context {
  static constexpr std::size_t max_state_size = 512;

  /// Zero outside a trace.
  std::array<std::uint64_t, 2> id{};
  /// The span that new ones are children of.
  std::uint64_t span = 0;
  bool sampled = false;
  /// The caller's `tracestate`, to be passed on; may be null.
  std::shared_ptr<const std::string> state;
  /// Records this trace's spans, if they are recorded. It outlives all of its unit's work.
  const span_source* source = nullptr;

  explicit operator bool() const noexcept { return span != 0; }

  /// Reads a `traceparent` header; empty if it is malformed.
  static std::optional<trace_context> parse(std::string_view traceparent);
  std::string traceparent() const;

  /// Calls `add(name, value)` for each header that passes it on to a callee.
  template <class Add>
  void pass_on(Add add) const {
    if (!*this)
      return;
    add("traceparent", traceparent());
    if (state)
      add("tracestate", *state);
  }

  /// Keeps a caller's `tracestate`, unless there is no trace or it could not be passed on.
  void adopt_state(std::string_view given);

  /// 32 hexadecimal digits; empty outside a trace.
  std::string id_text() const;
};

} // namespace troupe
