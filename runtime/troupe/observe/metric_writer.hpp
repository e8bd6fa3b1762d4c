#pragma once

#include "troupe/observe/metrics.hpp"

#include <boost/describe/enum.hpp>

namespace troupe {

enum class metric_kind : std::uint8_t { counter, gauge, histogram };
BOOST_DESCRIBE_ENUM(metric_kind, counter, gauge, histogram)

/// Appends `name="value",...` to `out`, after a comma if that is not empty. Values may be any
/// bytes.
void write_labels(std::string& out, std::span<const metric_label> labels);

/// Writes Prometheus's text format.
class metric_writer {
public:
  static constexpr std::string_view content_type = "text/plain; version=0.0.4; charset=utf-8";

  /// Begins the metric that the next samples belong to.
  metric_writer& family(std::string_view name, metric_kind kind, std::string_view help);

  void sample(double value, std::initializer_list<metric_label> labels = {});

  /// `labels` is from `write_labels`, and `suffix` follows the metric's name.
  void sample(double value, std::string_view labels, std::string_view suffix);

  const std::string& text() const noexcept { return text_; }

private:
  std::string text_;
  std::string name_;
};

/// Adds the `process_` metrics that Prometheus's own clients give.
void write_process_metrics(metric_writer& out);

} // namespace troupe
