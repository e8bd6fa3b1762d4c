#include "troupe/test/seeds.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <cstdlib>

namespace troupe::test {

seed_range chosen_seeds(std::uint64_t count) {
  const char* variable = std::getenv("TROUPE_SEED");
  const auto text = trim(variable != nullptr ? variable : "");
  if (text.empty())
    return {1, count};
  const auto dots = text.find("..");
  const auto first = parse_number<std::uint64_t>(text.substr(0, dots));
  const auto last =
      dots == std::string_view::npos ? first : parse_number<std::uint64_t>(text.substr(dots + 2));
  if (!first || !last || *last < *first || *last == UINT64_MAX)
    throw std::invalid_argument{"TROUPE_SEED is " + quote(text) +
                                R"(, but must be like "17" or "1..5000")"};
  return {*first, *last};
}

} // namespace troupe::test
