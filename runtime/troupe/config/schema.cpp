#include "troupe/config/schema.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

namespace troupe {
namespace {

namespace bj = boost::json;
using form = codec::outline::form;

/// Text that matches `pattern`, or that has a variable and so could be anything.
bj::object text_like(std::string_view pattern) {
  return {{"type", "string"}, {"pattern", R"(\$\{|^\s*()" + std::string{pattern} + R"()\s*$)"}};
}

bj::object either(bj::object plain, bj::object other) {
  return {{"anyOf", bj::array{std::move(plain), std::move(other)}}};
}

/// JSON Schema has no flag for that.
std::string in_any_case(const std::vector<std::string_view>& words) {
  std::string pattern;
  for (const auto word : words) {
    pattern += pattern.empty() ? "" : "|";
    for (const unsigned char c : word)
      pattern += std::string{'[', static_cast<char>(std::tolower(c)),
                             static_cast<char>(std::toupper(c)), ']'};
  }
  return pattern;
}

bj::object table_schema(const codec::outline& table) {
  bj::object properties;
  bj::array required;
  for (const auto& [name, member] : table.members) {
    auto own = schema_of(member);
    if (member.required || (!member.absent && own.contains("required")))
      required.emplace_back(name);
    else if (!member.json.empty() && !member.absent && member.json != json::encode(secret{}))
      own["default"] = bj::parse(member.json);
    properties[name] = std::move(own);
  }
  bj::object schema{
      {"type", "object"}, {"properties", std::move(properties)}, {"additionalProperties", false}};
  if (!required.empty())
    schema["required"] = std::move(required);
  return table.shorthand.empty() ? schema : either({{"type", "string"}}, std::move(schema));
}

} // namespace

bj::object schema_of(const codec::outline& shape) {
  switch (shape.shape) {
  case form::boolean:
    return either({{"type", "boolean"}}, text_like(in_any_case({"true", "false"})));
  case form::integer:
    return either({{"type", "integer"}, {"minimum", shape.min}, {"maximum", shape.max}},
                  text_like(R"(-?\d+)"));
  case form::number:
    return either({{"type", "number"}}, text_like(R"(-?[\d.]+([eE][-+]?\d+)?)"));
  case form::text:
    return {{"type", "string"}};
  case form::duration:
    return text_like(R"(([\d.]+\s*[a-zA-Z]+\s*)+)");
  case form::size:
    return either({{"type", "integer"}, {"minimum", 0}},
                  text_like(R"(\d+|([\d.]+\s*[a-zA-Z]+\s*)+)"));
  case form::choice:
    return either({{"enum", bj::array(shape.choices.begin(), shape.choices.end())}},
                  text_like(in_any_case(shape.choices)));
  case form::list:
    return {{"type", "array"}, {"items", schema_of(shape.entry.at(0))}};
  case form::map:
    return {{"type", "object"}, {"additionalProperties", schema_of(shape.entry.at(0))}};
  case form::table:
    return table_schema(shape);
  case form::any:
    break;
  }
  return {};
}

} // namespace troupe
