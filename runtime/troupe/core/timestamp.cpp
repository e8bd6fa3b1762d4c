#include "troupe/core/timestamp.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/text.hpp"

namespace troupe {
namespace {

using namespace std::chrono;

class time_scanner {
public:
  explicit time_scanner(std::string_view text) : rest_(text) {}

  bool take(std::string_view one_of) {
    const bool found = !rest_.empty() && one_of.contains(rest_.front());
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  /// `separator`, then a number of exactly `size` digits.
  unsigned field(std::string_view separator, std::size_t size, unsigned max) {
    valid_ &= separator.empty() || take(separator);
    const auto value = parse_number<unsigned>(rest_.substr(0, size));
    valid_ &= value && *value <= max && rest_.size() >= size;
    rest_.remove_prefix(std::min(size, rest_.size()));
    return value.value_or(0);
  }

  microseconds fraction() {
    microseconds sum{};
    for (int worth = 100'000; at_digit(); worth /= 10)
      sum += microseconds{worth * field("", 1, 9)};
    return sum;
  }

  /// "02", "02:30", "0230" or "00:53:28".
  seconds offset() {
    seconds sum = hours{field("", 2, 23)};
    for (const seconds worth : {60s, 1s})
      if (take(":") || at_digit())
        sum += worth * field("", 2, 59);
    return sum;
  }

  bool is_done() const { return valid_ && rest_.empty(); }

private:
  bool at_digit() const { return !rest_.empty() && is_digit(rest_.front()); }

  std::string_view rest_;
  bool valid_ = true;
};

} // namespace

timestamp checked_timestamp(timestamp value) {
  if (value < sys_days{year{1} / 1 / 1} || value >= sys_days{year{10'000} / 1 / 1})
    throw invalid("an SQL timestamp must be in the years 1 to 9999");
  return value;
}

std::string format_timestamp(timestamp value) {
  auto text = format_time(value);
  text[text.find('T')] = ' ';
  text.resize(value == floor<seconds>(value) ? text.find('.') : text.find('Z'));
  return text;
}

std::optional<timestamp> parse_timestamp(std::string_view text) {
  time_scanner in{text};
  const year_month_day date{year{static_cast<int>(in.field("", 4, 9999))},
                            month{in.field("-", 2, 12)}, day{in.field("-", 2, 31)}};
  timestamp value = sys_days{date};
  if (in.take(" T")) {
    value += hours{in.field("", 2, 23)};
    value += minutes{in.field(":", 2, 59)};
    if (in.take(":"))
      value += seconds{in.field("", 2, 60)};
    if (in.take("."))
      value += in.fraction();
    if (in.take("+"))
      value -= in.offset();
    else if (in.take("-"))
      value += in.offset();
    else
      in.take("Z");
  }
  return in.is_done() && date.ok() ? std::optional{value} : std::nullopt;
}

} // namespace troupe
