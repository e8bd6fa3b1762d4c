#include "troupe/codec/reader.hpp"

#include "troupe/codec/base64.hpp"
#include "troupe/core/error.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/timestamp.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace troupe::codec {
namespace {

std::string_view kind_name(const node& value, bool handwritten) {
  return value.as<std::nullptr_t>() != nullptr     ? "null"
         : value.as<bool>() != nullptr             ? "a boolean"
         : value.as<std::string_view>() != nullptr ? "text"
         : value.as<node::list>() != nullptr       ? "a list"
         : value.as<node::table>() == nullptr      ? "a number"
         : handwritten                             ? "a table"
                                                   : "an object";
}

/// Empty if an integer cannot hold it exactly.
template <class Number, class Given>
std::optional<Number> exactly(Given given) {
  if constexpr (std::is_floating_point_v<Number>)
    return static_cast<Number>(given);
  else if constexpr (std::is_integral_v<Given>)
    return std::in_range<Number>(given) ? std::optional{static_cast<Number>(given)} : std::nullopt;
  else // Beyond 2^53, a number with a point or an exponent may have lost digits.
    return std::abs(given) < 0x1p53 && std::trunc(given) == given
               ? exactly<Number>(static_cast<std::int64_t>(given))
               : std::nullopt;
}

/// The position of each key's last entry, in order. It sorts, since a client could choose keys
/// whose hashes collide.
std::vector<std::size_t> counting_entries(const node::table& entries) {
  const auto key = [&](std::size_t position) { return entries.key(position); };
  std::vector<std::size_t> positions(entries.size);
  std::ranges::iota(positions, 0UZ);
  std::ranges::sort(positions, std::greater{},
                    [&](auto each) { return std::pair{key(each), each}; });
  positions.erase(std::ranges::unique(positions, {}, key).begin(), positions.end());
  std::ranges::sort(positions);
  return positions;
}

} // namespace

bool is_bare_key(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '-';
  });
}

std::string to_string(const key_path& path) {
  std::string text;
  for (const auto& step : path) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      text += text.empty() ? "" : ".";
      text += key->size() < 80 && is_bare_key(*key) ? *key : quote(*key);
    } else {
      text += fmt::format("[{}]", std::get<std::size_t>(step));
    }
  }
  return text;
}

void reading::throw_faults(std::string_view subject) const {
  constexpr std::size_t most_shown = 10;
  if (faults.empty())
    return;
  std::vector<std::string> parts;
  for (const auto& [path, message] : faults)
    if (parts.size() < most_shown)
      parts.push_back(fmt::format("{} {}", path.empty() ? subject : to_string(path), message));
  throw invalid(fmt::format("{}", fmt::join(parts, "; ")));
}

void reader::fail(std::string message) const {
  if (!wants_faults())
    return;
  key_path path;
  for (const auto* at = this; at->parent_ != nullptr; at = at->parent_) {
    if (const auto* key = std::get_if<std::string_view>(&at->step_))
      path.emplace_back(std::string{*key});
    else
      path.emplace_back(std::get<std::size_t>(at->step_));
  }
  std::ranges::reverse(path);
  state_->faults.push_back({std::move(path), std::move(message)});
}

std::nullopt_t reader::expected(std::string_view what) const {
  fail(fmt::format("must be {}, not {}", what, kind_name(*value_, state_->handwritten)));
  return std::nullopt;
}

std::string_view reader::word() const noexcept {
  return is_text() ? *value_->as<std::string_view>() : std::string_view{};
}

std::optional<bool> reader::boolean() const {
  if (const auto* flag = value_->as<bool>())
    return *flag;
  if (const auto given = trim(word());
      state_->handwritten && (iequals(given, "true") || iequals(given, "false")))
    return iequals(given, "true");
  return expected("true or false");
}

template <class Number>
std::optional<Number> reader::number() const {
  if (const auto* given = value_->as<std::int64_t>())
    return exactly<Number>(*given);
  if (const auto* given = value_->as<std::uint64_t>())
    return exactly<Number>(*given);
  if (const auto* given = value_->as<double>())
    return exactly<Number>(*given);
  return state_->handwritten && is_text() ? parse_number<Number>(trim(word())) : std::nullopt;
}

template <class Integer>
std::optional<Integer> reader::whole(Integer min, Integer max) const {
  const auto value = number<Integer>();
  if (value && *value >= min && *value <= max)
    return value;
  if (!number<double>())
    return expected("a whole number");
  if (!value && std::cmp_equal(max, UINT64_MAX) && number<std::int64_t>())
    fail("must not be negative");
  else
    fail(fmt::format("must be a whole number from {} to {}", min, max));
  return std::nullopt;
}

std::optional<std::int64_t> reader::integer(std::int64_t min, std::int64_t max) const {
  return whole(min, max);
}

std::optional<std::uint64_t> reader::natural(std::uint64_t max) const {
  return whole<std::uint64_t>(0, max);
}

std::optional<double> reader::real(double max) const {
  const auto value = number<double>();
  if (!value)
    return expected("a number");
  if (std::abs(*value) <= max)
    return value;
  fail(fmt::format("must be a number from {} to {}", -max, max));
  return std::nullopt;
}

std::optional<std::string_view> reader::text() const {
  if (is_text())
    return word();
  return expected(state_->handwritten ? "text in quotes" : "text");
}

std::optional<std::filesystem::path> reader::path() const {
  const auto given = text();
  if (!given)
    return std::nullopt;
  return given->empty() ? std::filesystem::path{} : state_->directory / *given;
}

std::optional<byte_size> reader::size() const {
  if (const auto bytes = number<std::size_t>())
    return byte_size{*bytes};
  if (const auto parsed = parse_byte_size(word()))
    return parsed;
  fail(R"(must be a size such as "512B", "32KiB" or "1MiB")");
  return std::nullopt;
}

std::optional<std::string> reader::bytes() const {
  const auto given = is_empty_for_go() ? "" : text();
  if (!given)
    return std::nullopt;
  auto decoded = state_->has_raw_bytes ? std::string{*given} : from_base64(*given);
  if (!decoded)
    fail("must be base64");
  return decoded;
}

std::optional<timestamp> reader::time(bool as_wall_time) const {
  const auto parsed = parse_timestamp(word());
  if (parsed && (!as_wall_time || fits_wall_time(*parsed)))
    return parsed;
  fail(fmt::format(R"(must be a time{} such as "2027-01-31T12:00:00Z")",
                   as_wall_time ? " from 1678 to 2262," : ""));
  return std::nullopt;
}

std::optional<duration> reader::span(duration resolution) const {
  if (const auto bare = number<double>(); bare && *bare >= 0) {
    fail(fmt::format(R"(needs a unit: write "{0}s" for seconds or "{0}ms" for milliseconds)",
                     *bare));
    return std::nullopt;
  }
  const auto given = word();
  // A program may write any duration that it holds, but no setting is negative.
  const bool is_negative = !state_->handwritten && given.starts_with('-');
  const auto parsed = parse_duration(given.substr(is_negative ? 1 : 0));
  if (!parsed)
    fail(R"(must be a duration such as "250ms", "5s" or "1m30s")");
  else if (*parsed % resolution != duration::zero())
    fail("must be a multiple of " + format_duration(resolution));
  else
    return is_negative ? -*parsed : *parsed;
  return std::nullopt;
}

std::optional<std::size_t> reader::choice(std::span<const std::string_view> names) const {
  const auto given = text();
  if (!given)
    return std::nullopt;
  auto found = std::ranges::find(names, *given);
  if (found == names.end() && state_->handwritten)
    found = std::ranges::find_if(names, [&](auto name) { return iequals(name, trim(*given)); });
  if (found != names.end())
    return static_cast<std::size_t>(found - names.begin());
  if (wants_faults())
    fail(fmt::format("cannot be {}{}", quote(*given), suggest(*given, names)));
  return std::nullopt;
}

reader reader::operator[](std::string_view key) const noexcept {
  static constexpr node absent;
  const auto* found = find(key);
  return {found != nullptr ? *found : absent, *this, key};
}

std::optional<reader> reader::member(std::string_view key) const noexcept {
  const auto* found = find(key);
  return found != nullptr ? std::optional{reader{*found, *this, key}} : std::nullopt;
}

bool reader::has(std::string_view key) const noexcept {
  return find(key) != nullptr;
}

const node* reader::find(std::string_view key) const noexcept {
  const auto* entries = value_->as<node::table>();
  const auto last = [&](auto is_same) -> const node* {
    for (auto left = entries != nullptr ? entries->size : 0; left > 0; --left)
      if (is_same(entries->key(left - 1), key))
        return &entries->value(left - 1);
    return nullptr;
  };
  const auto* found = last(std::equal_to{});
  return found != nullptr || !state_->from_go ? found : last(iequals);
}

bool reader::expect_table() const {
  if (!is_table())
    expected(state_->handwritten ? "a table" : "an object");
  return is_table();
}

bool reader::table(std::span<const std::string_view> known) const {
  if (!expect_table())
    return false;
  if (state_->handwritten)
    each_entry([&](std::string_view key, const reader& entry) {
      if (!std::ranges::contains(known, key) && wants_faults())
        entry.fail("is not a known key" + suggest(key, known));
    });
  return true;
}

std::size_t reader::count_items() const {
  if (const auto* items = value_->as<node::list>())
    return items->size;
  if (!is_empty_for_go())
    expected("a list");
  return 0;
}

void reader::each_entry(const unique_function<void(std::string_view, const reader&)>& visit) const {
  if (is_empty_for_go() || !expect_table())
    return;
  const auto& entries = *value_->as<node::table>();
  for (const auto i : counting_entries(entries))
    if (wants_faults())
      visit(entries.key(i), {entries.value(i), *this, entries.key(i)});
}

} // namespace troupe::codec
