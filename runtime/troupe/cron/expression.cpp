#include "troupe/cron/expression.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace troupe::cron {
namespace {

using namespace std::chrono;

struct field_rules {
  std::string_view name;
  unsigned first;
  unsigned last;
  /// Three letters for each value from `first` on.
  std::string_view names = {};
};

constexpr field_rules rules[] = {
    {"minute", 0, 59},
    {"hour", 0, 23},
    {"day of the month", 1, 31},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

constexpr std::pair<std::string_view, std::string_view> nicknames[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"}};

std::optional<unsigned> value_of(std::string_view word, const field_rules& rule) {
  for (unsigned i = 0; i < rule.names.size() / 3; ++i)
    if (iequals(word, rule.names.substr(std::size_t{3} * i, 3)))
      return rule.first + i;
  const auto number = parse_number<unsigned>(word);
  return number && *number >= rule.first && *number <= rule.last ? number : std::nullopt;
}

/// Adds "*", "5", "1-5" or one of them with "/STEP".
bool add_range(std::string_view text, const field_rules& rule, std::bitset<60>& values) {
  const bool has_step = text.contains('/');
  auto range = take_until(text, '/');
  const auto step = has_step ? parse_number<unsigned>(text) : 1U;
  const bool is_week = rule.last == 7;
  std::optional first = rule.first;
  std::optional last = rule.last;
  if (range != "*") {
    const bool has_end = range.contains('-');
    first = value_of(take_until(range, '-'), rule);
    if (has_end || !has_step)
      last = has_end ? value_of(range, rule) : first;
    // Sunday is 0 and 7.
    if (is_week && last == 0U && first > 0U)
      last = 7;
  }
  if (!first || !last || !step || *first > *last || *step == 0 || *step > rule.last + 1)
    return false;
  for (auto value = *first; value <= *last; value += *step)
    values.set(is_week ? value % 7 : value);
  return true;
}

std::vector<std::string_view> fields_of(std::string_view text) {
  text = trim(text);
  for (const auto& [nickname, meaning] : nicknames)
    if (iequals(text, nickname))
      text = meaning;
  std::vector<std::string_view> fields;
  for (; !text.empty(); text = trim(text.substr(fields.back().size())))
    fields.push_back(text.substr(0, text.find_first_of(" \t")));
  return fields;
}

} // namespace

expression::expression(std::string_view text) {
  const auto refusal = [&](const std::string& why) {
    return std::invalid_argument{fmt::format("the cron expression {} {}", quote(text), why)};
  };
  const auto fields = fields_of(text);
  if (fields.size() != std::size(rules))
    throw refusal("must have five fields: minute, hour, day of the month, month, day of the week");
  field* const targets[] = {&minutes_, &hours_, &days_, &months_, &weekdays_};
  for (std::size_t i = 0; i < fields.size(); ++i)
    for (auto rest = fields[i]; !rest.empty();)
      if (rest.ends_with(',') || !add_range(take_until(rest, ','), rules[i], *targets[i]))
        throw refusal(fmt::format(
            "has {} for its {}, which takes * or values, rising ranges and steps from {} to {}",
            quote(fields[i]), rules[i].name, rules[i].first, rules[i].last));
  either_day_ = days_.count() < 31 && weekdays_.count() < 7;
  if (!search({}))
    throw refusal("names a day that no such month has");
}

clock_time expression::first_from(clock_time start) const {
  return search(start).value();
}

bool expression::matches(local_days day) const {
  const year_month_day date{day};
  const bool by_date = days_[unsigned{date.day()}];
  const bool by_week = weekdays_[weekday{day}.c_encoding()];
  return months_[unsigned{date.month()}] && (either_day_ ? by_date || by_week : by_date && by_week);
}

std::optional<clock_time> expression::search(clock_time start) const {
  // Two leap days can be eight years apart.
  const auto end = floor<days>(start) + days{9 * 366};
  for (auto day = floor<days>(start); day < end; day += days{1}) {
    if (!matches(day))
      continue;
    for (auto minute = std::max(start - day, 0min).count(); minute < minutes{days{1}}.count();
         ++minute)
      if (hours_[static_cast<std::size_t>(minute / 60)] &&
          minutes_[static_cast<std::size_t>(minute % 60)])
        return day + minutes{minute};
  }
  return std::nullopt;
}

} // namespace troupe::cron
