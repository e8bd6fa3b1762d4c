#include "troupe/core/wording.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

constexpr std::size_t longest_shown = 80;

/// How many letters must be added, dropped, changed or swapped to get from `a` to `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto width = b.size() + 1;
  std::vector<std::size_t> table((a.size() + 1) * width);
  const auto at = [&](std::size_t i, std::size_t j) -> auto& { return table[i * width + j]; };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        at(i, j) = i + j;
        continue;
      }
      const std::size_t change = ascii_lower(a[i - 1]) == ascii_lower(b[j - 1]) ? 0 : 1;
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + change});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

} // namespace

std::string quote(std::string_view text) {
  return fmt::format("{:?}{}", text.substr(0, longest_shown),
                     text.size() > longest_shown ? "..." : "");
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  constexpr std::size_t most_listed = 16;
  word = word.substr(0, longest_shown);
  std::string_view best;
  auto best_distance = std::max<std::size_t>(word.size() / 3, 1) + 1;
  for (const auto candidate : known) {
    const auto distance = edit_distance(word, candidate.substr(0, longest_shown));
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  if (!best.empty())
    return fmt::format("; did you mean {}?", quote(best));
  if (known.empty() || known.size() > most_listed)
    return {};
  return fmt::format("; the choices are {}", fmt::join(known, ", "));
}

} // namespace troupe
