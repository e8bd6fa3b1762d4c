#include "troupe/observe/metric_writer.hpp"

#include "troupe/codec/json_parser.hpp"

#include <fmt/format.h>

#include <cmath>

namespace troupe {
namespace {

void write_escaped(std::string& out, std::string_view text, bool in_quotes) {
  // The format allows only UTF-8.
  for (const char c : json::as_utf8(text)) {
    if (c == '\\' || c == '\n' || (c == '"' && in_quotes))
      out += '\\';
    out += c == '\n' ? 'n' : c;
  }
}

} // namespace

void write_labels(std::string& out, std::span<const metric_label> labels) {
  for (const auto& [name, value] : labels) {
    out.append(out.empty() ? "" : ",").append(name).append("=\"");
    write_escaped(out, value, true);
    out += '"';
  }
}

metric_writer& metric_writer::family(std::string_view name, metric_kind kind,
                                     std::string_view help) {
  name_ = name;
  text_.append("# HELP ").append(name).append(" ");
  write_escaped(text_, help, false);
  fmt::format_to(std::back_inserter(text_), "\n# TYPE {} {}\n", name, name_of(kind));
  return *this;
}

void metric_writer::sample(double value, std::initializer_list<metric_label> labels) {
  std::string written;
  write_labels(written, labels);
  sample(value, written, "");
}

void metric_writer::sample(double value, std::string_view labels, std::string_view suffix) {
  text_.append(name_).append(suffix);
  if (!labels.empty())
    text_.append("{").append(labels).append("}");
  if (std::isfinite(value))
    fmt::format_to(std::back_inserter(text_), " {}\n", value);
  else
    text_ += std::isnan(value) ? " NaN\n" : value > 0 ? " +Inf\n" : " -Inf\n";
}

} // namespace troupe
