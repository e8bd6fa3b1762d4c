#pragma once

#include "troupe/core/secret.hpp"
#include "troupe/core/time.hpp"

#include <boost/describe/enum.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace troupe {

enum class log_level : std::uint8_t { debug, info, warn, error, off };
BOOST_DESCRIBE_ENUM(log_level, debug, info, warn, error, off)

/// A named value in a log line.
struct log_field {
  using value_type = std::variant<std::string, std::int64_t, std::uint64_t, double, bool>;

  log_field(std::string name, std::string_view text)
      : name(std::move(name)), value(std::string{text}) {}
  log_field(std::string name, const secret& /*hidden*/)
      : log_field(std::move(name), secret::mask) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  log_field(std::string name, Number number) : name(std::move(name)) {
    if constexpr (std::is_same_v<Number, bool>)
      value = number;
    else if constexpr (std::floating_point<Number>)
      value = static_cast<double>(number);
    else if constexpr (std::signed_integral<Number>)
      value = std::int64_t{number};
    else
      value = std::uint64_t{number};
  }

  /// About how many bytes it takes.
  std::size_t weight() const noexcept {
    const auto* text = std::get_if<std::string>(&value);
    return sizeof *this + name.size() + (text != nullptr ? text->size() : 0);
  }

  std::string name;
  value_type value;
};

struct log_record {
  wall_time time;
  log_level level = log_level::info;
  /// Empty for the runtime's own lines.
  std::string unit;
  std::optional<std::size_t> instance;
  /// Empty outside a request.
  std::string request_id;
  /// Empty outside a trace.
  std::string trace_id;
  std::string message;
  std::vector<log_field> fields;
};

/// Gets each record, in order, on a thread that does nothing else.
using log_sink = std::function<void(const log_record&)>;

} // namespace troupe
