#pragma once

#include "troupe/core/trace_context.hpp"
#include "troupe/observe/log_record.hpp"

namespace troupe {

class tracer;

/// Where one unit's spans go.
struct span_source {
  std::shared_ptr<tracer> sink;
  std::string unit;
};

/// The values are OpenTelemetry's.
enum class span_kind : std::uint8_t {
  internal = 1,
  server = 2,
  client = 3,
  producer = 4,
  consumer = 5
};

struct span_record {
  std::string unit;
  std::string name;
  span_kind kind = span_kind::internal;
  trace_context context;
  /// Zero for the first span of a trace.
  std::uint64_t parent = 0;
  wall_time start;
  wall_time end;
  std::vector<log_field> attributes;
  std::optional<std::string> failure;
};

/// One timed step of a trace, which ends when it is destroyed. In a trace that is not recorded it
/// costs next to nothing.
class span {
public:
  static constexpr std::size_t max_attributes = 64;

  span() = default;

  /// A child of `parent`. Outside a trace it begins one, if `parent` has a source.
  span(const trace_context& parent, std::string_view name, span_kind kind = span_kind::internal);

  span(span&& other) noexcept = default;
  span& operator=(span&& other) noexcept;
  ~span() { end(); }

  /// Makes it the parent of the spans that the running task begins from now until it ends.
  void enter();

  /// Has it begin at an earlier moment.
  void backdate(time_point began) noexcept;

  bool is_recorded() const noexcept { return record_ != nullptr; }

  /// What a callee is to be told.
  const trace_context& context() const noexcept { return context_; }

  template <class T>
  span& set(std::string_view name, const T& value) {
    if (record_ && record_->attributes.size() < max_attributes)
      record_->attributes.emplace_back(std::string{name}, value);
    return *this;
  }

  /// Marks it as failed. So does an exception that destroys it.
  span& fail(std::string_view message);

  void end() noexcept;

private:
  trace_context context_;
  /// What `enter` has replaced.
  std::unique_ptr<trace_context> outer_;
  std::unique_ptr<span_record> record_;
  std::shared_ptr<tracer> sink_;
  time_point began_;
  int exceptions_ = 0;
};

} // namespace troupe
