#include "troupe/config/variables.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace troupe {

result<std::string> expand_variables(std::string_view text) {
  constexpr auto none = std::string_view::npos;
  std::string expanded;
  for (auto start = text.find("${"); start != none; start = text.find("${")) {
    expanded += text.substr(0, start);
    const bool escaped = start > 0 && text[start - 1] == '$';
    text.remove_prefix(start + 2);
    if (escaped) {
      expanded += '{';
      continue;
    }
    const auto end = text.find('}');
    const auto inside = text.substr(0, end);
    const auto split = inside.find(":-");
    const std::string name{trim(inside.substr(0, split))};
    if (end == none || name.empty() || inside.contains("${") ||
        !std::ranges::all_of(name, [](char c) { return is_alphanumeric(c) || c == '_'; }))
      return invalid(
          "has a ${ that is neither ${VAR} nor ${VAR:-default}; write $${ for a plain ${");
    const char* value = std::getenv(name.c_str());
    if (split != none && (value == nullptr || *value == '\0'))
      expanded += inside.substr(split + 2);
    else if (value != nullptr)
      expanded += value;
    else
      return invalid(fmt::format(
          "uses the environment variable {0}, which is not set; set it or write ${{{0}:-default}}",
          name));
    text.remove_prefix(end + 1);
  }
  return expanded += text;
}

} // namespace troupe
