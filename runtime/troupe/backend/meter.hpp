#pragma once

#include "troupe/backend/settings.hpp"
#include "troupe/core/per_loop.hpp"

namespace troupe::backend {

enum class outcome : std::uint8_t {
  ok,
  /// The server answered with an error.
  refused,
  /// It took no effect.
  failed,
  unknown,
  cancelled,
};
BOOST_DESCRIBE_ENUM(outcome, ok, refused, failed, unknown, cancelled)

/// Counts, times and traces the calls of one component. Any loop may use it.
class meter {
  struct cells {
    std::array<metric_cell_ptr, 5> calls;
    metric_cell_ptr latency;
  };

public:
  /// One call. It counts as cancelled unless `end` is called. Belongs to the loop that began it.
  class reading {
  public:
    reading(meter& owner, std::string_view operation, span_kind kind = span_kind::client);
    reading(const reading&) = delete;
    reading& operator=(const reading&) = delete;
    ~reading() { count(outcome::cancelled); }

    /// `failure` is what the call threw, or null.
    void end(const std::exception_ptr& failure = {}) noexcept;

    time_point began() const noexcept { return began_; }
    span& trace() noexcept { return trace_; }

  private:
    void count(outcome result) noexcept;

    const cells* cells_;
    loop& home_;
    time_point began_;
    span trace_;
  };

  /// `system` is a literal: OpenTelemetry's name for the kind of server.
  meter(const component_config& config, std::string_view system)
      : name_(config.name), system_(system), outputs_(config.outputs) {}

  const std::string& name() const noexcept { return name_; }
  const logger& log() const noexcept { return outputs_->log; }

  /// Awaits `work` as one call. `operation` is a literal.
  template <class T>
  task<T> measure(std::string_view operation, task<T> work) {
    reading call{*this, operation};
    try {
      auto value = co_await std::move(work);
      call.end();
      co_return value;
    } catch (...) {
      call.end(std::current_exception());
      throw;
    }
  }

  /// A series of this component, with up to one further label. `writer` tells loops apart.
  metric_cell_ptr cell(const metric_definition& metric, metric_label extra = {"outcome", ""},
                       std::size_t writer = 0) const;

private:
  cells make_cells(std::size_t writer) const;

  std::string name_;
  std::string_view system_;
  std::shared_ptr<const component_outputs> outputs_;
  per_loop<cells> cells_;
};

} // namespace troupe::backend
