#include "troupe/codec/json_parser.hpp"

#include "troupe/codec/json_writer.hpp"
#include "troupe/codec/value_arena.hpp"
#include "troupe/core/text.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace troupe::json {
namespace {

namespace bj = boost::json;

/// Builds a value as Boost.JSON's own parser does, except that it rounds fractions correctly, so
/// that every double survives being written and read.
struct value_builder {
  using text = bj::string_view;
  using status = bj::error_code;

  static constexpr std::size_t max_object_size = bj::object::max_size();
  static constexpr std::size_t max_array_size = bj::array::max_size();
  static constexpr std::size_t max_key_size = bj::string::max_size();
  static constexpr std::size_t max_string_size = bj::string::max_size();

  value_builder(bj::value_stack& stack, std::size_t max_values) : values(stack), left(max_values) {}

  bj::value_stack& counted() {
    if (left-- == 0)
      refuse_value_count();
    return values;
  }

  bool on_document_begin(status&) { return true; }
  bool on_document_end(status&) { return true; }
  bool on_object_begin(status&) { return true; }
  bool on_array_begin(status&) { return true; }
  bool on_number_part(text, status&) { return true; }
  bool on_comment_part(text, status&) { return true; }
  bool on_comment(text, status&) { return true; }
  bool on_object_end(std::size_t size, status&) { return counted().push_object(size), true; }
  bool on_array_end(std::size_t size, status&) { return counted().push_array(size), true; }
  bool on_key_part(text part, std::size_t, status&) { return values.push_chars(part), true; }
  bool on_key(text part, std::size_t, status&) { return values.push_key(part), true; }
  bool on_string_part(text part, std::size_t, status&) { return values.push_chars(part), true; }
  bool on_string(text part, std::size_t, status&) { return counted().push_string(part), true; }
  bool on_int64(std::int64_t value, text, status&) { return counted().push_int64(value), true; }
  bool on_uint64(std::uint64_t value, text, status&) { return counted().push_uint64(value), true; }
  bool on_bool(bool value, status&) { return counted().push_bool(value), true; }
  bool on_null(status&) { return counted().push_null(), true; }

  bool on_double(double rough, text digits, status&) {
    counted().push_double(parse_number<double>({digits.data(), digits.size()}).value_or(rough));
    return true;
  }

  bj::value_stack& values;
  std::size_t left;
};

error syntax_error(std::string_view text, std::size_t position, bj::error_code failure) {
  if (trim(text).empty())
    return invalid("expected JSON, but got nothing");
  const auto before = text.substr(0, position);
  const auto cause = failure == bj::error::too_deep
                         ? fmt::format("nested deeper than {} levels", max_depth)
                         : failure.message();
  return invalid(fmt::format("invalid JSON at line {}, column {}: {}",
                             std::ranges::count(before, '\n') + 1, position - before.rfind('\n'),
                             cause));
}

} // namespace

void refuse_value_count() {
  throw invalid(fmt::format("the payload has more than {} values", max_payload_values));
}

void parse(std::string_view text, const unique_function<void(const bj::value&)>& visit,
           std::size_t max_values) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  codec::value_arena arena;
  auto& values = arena.values();

  bj::parse_options options;
  options.max_depth = max_depth;
  bj::basic_parser<value_builder> parser{options, values, max_values};
  bj::error_code failure;
  const auto used = parser.write_some(false, text.empty() ? "" : text.data(), text.size(), failure);
  if (!failure && used < text.size())
    failure = bj::error::extra_data;
  if (failure)
    throw syntax_error(text, used, failure);
  visit(values.release());
}

void read(std::string_view text, const decoder& decode, bool is_payload) {
  codec::reading state;
  state.from_go = is_payload;
  parse(
      text, [&](const bj::value& value) { decode({value, state}); },
      is_payload ? max_payload_values : SIZE_MAX);
  state.throw_faults("the JSON value");
}

void read_word(std::string_view subject, std::string_view word, const decoder& decode) {
  codec::reading state;
  state.handwritten = true;
  const bj::value value = bj::string_view{word};
  decode({value, state});
  state.throw_faults(subject);
}

std::string as_utf8(std::string_view text) {
  const bool is_ascii =
      std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return is_ascii ? std::string{text} : decode<std::string>(encode(text));
}

} // namespace troupe::json
