#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace troupe {

/// `text` in quotes, shortened and with control characters escaped, to be shown in a message.
std::string quote(std::string_view text);

/// `; did you mean "x"?` if one of `known` is close to `word`, else a list of them, if any.
std::string suggest(std::string_view word, std::span<const std::string_view> known);

/// The same, with the keys of a map.
template <class Map>
std::string suggest_key(std::string_view word, const Map& known) {
  std::vector<std::string_view> keys;
  keys.reserve(known.size());
  for (const auto& entry : known)
    keys.emplace_back(entry.first);
  return suggest(word, keys);
}

/// The first few of `items`, and how many more there are.
template <class Range>
std::string brief(const Range& items, std::string_view separator = ", ") {
  constexpr std::size_t most = 10;
  std::string text;
  std::size_t shown = 0;
  for (const auto& item : items) {
    if (shown == most)
      return text + " and " + std::to_string(items.size() - most) + " more";
    text.append(shown++ == 0 ? "" : separator).append(item);
  }
  return text;
}

} // namespace troupe
