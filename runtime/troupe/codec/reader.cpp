#include "troupe/codec/reader.hpp"

#include "troupe/codec/base64.hpp"
#include "troupe/core/error.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/timestamp.hpp"
#include "troupe/core/wording.hpp"

#include <boost/json/value.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace troupe::codec {
namespace {

namespace json = boost::json;

std::string_view kind_name(const json::value& value, bool handwritten) {
  switch (value.kind()) {
  case json::kind::null:
    return "null";
  case json::kind::bool_:
    return "a boolean";
  case json::kind::string:
    return "text";
  case json::kind::array:
    return "a list";
  case json::kind::object:
    return handwritten ? "a table" : "an object";
  default:
    return "a number";
  }
}

std::string_view view(const json::string& text) {
  return {text.data(), text.size()};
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

bool reader::is_null() const noexcept {
  return value_->is_null();
}

bool reader::is_text() const noexcept {
  return value_->is_string();
}

bool reader::is_table() const noexcept {
  return value_->is_object();
}

std::optional<bool> reader::boolean() const {
  if (value_->is_bool())
    return value_->get_bool();
  if (state_->handwritten && value_->is_string()) {
    const auto word = trim(view(value_->get_string()));
    if (iequals(word, "true") || iequals(word, "false"))
      return iequals(word, "true");
  }
  return expected("true or false");
}

template <class Number>
std::optional<Number> reader::number() const {
  if (state_->handwritten && value_->is_string())
    return parse_number<Number>(trim(view(value_->get_string())));
  if (value_->is_int64() && (std::is_signed_v<Number> || value_->get_int64() >= 0))
    return static_cast<Number>(value_->get_int64());
  // Beyond 2^53, a number with a point or an exponent may have lost digits.
  if (std::is_integral_v<Number> && value_->is_double() &&
      !(std::abs(value_->get_double()) < 0x1p53))
    return std::nullopt;
  json::error_code failure;
  const auto value = value_->to_number<Number>(failure);
  return failure ? std::nullopt : std::optional{value};
}

template <class Integer>
std::optional<Integer> reader::whole(Integer min, Integer max) const {
  const auto value = number<Integer>();
  if (value && *value >= min && *value <= max)
    return value;
  if (!value_->is_number() && !number<double>())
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
  if (value_->is_string())
    return view(value_->get_string());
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
  if (value_->is_string())
    if (const auto parsed = parse_byte_size(view(value_->get_string())))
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
  const auto parsed =
      value_->is_string() ? parse_timestamp(view(value_->get_string())) : std::nullopt;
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
  auto given = value_->is_string() ? view(value_->get_string()) : "";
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
  static const json::value absent;
  const auto* found = find(key);
  return {found != nullptr ? *found : absent, *this, key};
}

std::optional<reader> reader::member(std::string_view key, std::size_t& position) const noexcept {
  const auto* table = value_->if_object();
  const bool is_next =
      table != nullptr && position < table->size() && table->begin()[position].key() == key;
  const auto* found = is_next ? &table->begin()[position++].value() : find(key);
  return found != nullptr ? std::optional{reader{*found, *this, key}} : std::nullopt;
}

bool reader::has(std::string_view key) const noexcept {
  return find(key) != nullptr;
}

const json::value* reader::find(std::string_view key) const noexcept {
  const auto* found = is_table() ? value_->get_object().if_contains(key) : nullptr;
  if (found != nullptr || !is_table() || !state_->from_go)
    return found;
  for (const auto& entry : value_->get_object())
    if (iequals({entry.key().data(), entry.key().size()}, key))
      return &entry.value();
  return nullptr;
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
      if (std::ranges::find(known, key) == known.end() && wants_faults())
        entry.fail("is not a known key" + suggest(key, known));
    });
  return true;
}

std::size_t reader::count_items() const {
  if (value_->is_array())
    return value_->get_array().size();
  if (!is_empty_for_go())
    expected("a list");
  return 0;
}

reader reader::item(std::size_t position) const noexcept {
  return {value_->get_array()[position], *this, position};
}

void reader::each_entry(const unique_function<void(std::string_view, const reader&)>& visit) const {
  if (is_empty_for_go() || !expect_table())
    return;
  for (const auto& entry : value_->get_object()) {
    const std::string_view key{entry.key().data(), entry.key().size()};
    if (wants_faults())
      visit(key, {entry.value(), *this, key});
  }
}

} // namespace troupe::codec
