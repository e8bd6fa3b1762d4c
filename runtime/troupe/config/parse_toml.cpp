#include "troupe/config/parse_toml.hpp"

#include "troupe/config/files.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace troupe {
namespace {

/// toml++ limits the nesting of values but not that of `a.b.c`, and recurses over both.
void refuse_deep_keys(std::string_view text, std::string_view name) {
  std::size_t dots = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '#') {
      i = std::min(text.find('\n', i), text.size()) - 1;
    } else if (c == '"' || c == '\'') {
      const auto delimiter = text.substr(i, text.substr(i, 3) == std::string(3, c) ? 3 : 1);
      for (i += delimiter.size(); i < text.size() && !text.substr(i).starts_with(delimiter); ++i)
        if (c == '"' && text[i] == '\\')
          ++i;
      while (delimiter.size() == 3 && i + 1 < text.size() && text[i + 1] == c)
        ++i;
    } else if (c == '\n' || c == '=' || c == ',') {
      dots = 0;
    } else if (c == '.' && ++dots >= config::max_depth) {
      throw too_deep(name,
                     static_cast<std::size_t>(std::ranges::count(text.substr(0, i), '\n')) + 1);
    }
  }
}

} // namespace

config_error too_deep(std::string_view name, std::size_t line) {
  return config_error{
      fmt::format("{}:{}: nested deeper than {} levels", name, line, config::max_depth)};
}

toml::table parse_toml(std::string_view text, std::string_view name) {
  if (text.size() > config::max_size)
    throw too_large(name);
  refuse_deep_keys(text, name);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& failure) {
    // What toml++ saw may be part of a password.
    const auto cause = failure.description();
    throw config_error{fmt::format("{}:{}:{}: {}", name, failure.source().begin.line,
                                   failure.source().begin.column,
                                   cause.substr(0, cause.find(", saw ")))};
  }
}

} // namespace troupe
