#include "troupe/codec/json_parser.hpp"

#include "troupe/codec/json_writer.hpp"
#include "troupe/codec/node_builder.hpp"
#include "troupe/core/text.hpp"

#include <boost/json/basic_parser_impl.hpp>
#include <fmt/format.h>

#include <algorithm>

namespace troupe::json {
namespace {

namespace bj = boost::json;

/// Takes what Boost.JSON's parser finds. It rounds fractions itself, and correctly, so that every
/// double survives being written and read.
class value_builder {
public:
  using text = bj::string_view;
  using status = bj::error_code;

  static constexpr std::size_t max_object_size = SIZE_MAX;
  static constexpr std::size_t max_array_size = SIZE_MAX;
  static constexpr std::size_t max_key_size = SIZE_MAX;
  static constexpr std::size_t max_string_size = SIZE_MAX;

  value_builder(std::string_view input, std::size_t max_values)
      : input_(input), left_(max_values) {}

  const codec::node& root() const noexcept { return nodes_.root(); }

  static bool on_document_begin(status&) { return true; }
  static bool on_document_end(status&) { return true; }
  static bool on_object_begin(status&) { return true; }
  static bool on_array_begin(status&) { return true; }
  static bool on_number_part(text, status&) { return true; }
  static bool on_comment_part(text, status&) { return true; }
  static bool on_comment(text, status&) { return true; }
  bool on_object_end(std::size_t size, status&) { return nodes_.add_table(size), count(); }
  bool on_array_end(std::size_t size, status&) { return nodes_.add_list(size), count(); }
  bool on_key_part(text part, std::size_t, status&) { return parts_ += part, true; }
  bool on_key(text last, std::size_t, status&) { return add_text(last), true; }
  bool on_string_part(text part, std::size_t, status&) { return parts_ += part, true; }
  bool on_string(text last, std::size_t, status&) { return add_text(last), count(); }
  bool on_int64(std::int64_t value, text, status&) { return nodes_.add(value), count(); }
  bool on_uint64(std::uint64_t value, text, status&) { return nodes_.add(value), count(); }
  bool on_bool(bool value, status&) { return nodes_.add(value), count(); }
  bool on_null(status&) { return nodes_.add(nullptr), count(); }

  bool on_double(double rough, text digits, status&) {
    nodes_.add(parse_number<double>(digits).value_or(rough));
    return count();
  }

private:
  bool count() {
    if (left_-- == 0)
      refuse_value_count();
    return true;
  }

  /// Text with no escape comes whole, and lies in the input.
  void add_text(std::string_view last) {
    if (parts_.empty() && std::less_equal{}(input_.data(), last.data()) &&
        std::less{}(last.data(), input_.data() + input_.size())) {
      nodes_.add(last);
    } else {
      nodes_.add_copy(parts_ += last);
      parts_.clear();
    }
  }

  std::string_view input_;
  std::size_t left_;
  std::string parts_;
  codec::node_builder nodes_;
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

void parse(std::string_view text, const unique_function<void(const codec::node&)>& visit,
           std::size_t max_values) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  bj::parse_options options;
  options.max_depth = max_depth;
  bj::basic_parser<value_builder> parser{options, text, max_values};
  bj::error_code failure;
  const auto used = parser.write_some(false, text.empty() ? "" : text.data(), text.size(), failure);
  if (!failure && used < text.size())
    failure = bj::error::extra_data;
  if (failure)
    throw syntax_error(text, used, failure);
  visit(parser.handler().root());
}

void read(std::string_view text, const decoder& decode, bool is_payload) {
  codec::reading state;
  state.from_go = is_payload;
  parse(
      text, [&](const codec::node& value) { decode({value, state}); },
      is_payload ? max_payload_values : SIZE_MAX);
  state.throw_faults("the JSON value");
}

void read_word(std::string_view subject, std::string_view word, const decoder& decode) {
  codec::reading state;
  state.handwritten = true;
  const codec::node value{word};
  decode({value, state});
  state.throw_faults(subject);
}

std::string as_utf8(std::string_view text) {
  const bool is_ascii =
      std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return is_ascii ? std::string{text} : decode<std::string>(encode(text));
}

} // namespace troupe::json
