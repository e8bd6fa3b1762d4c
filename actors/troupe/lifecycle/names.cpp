#include "troupe/lifecycle/names.hpp"

#include "troupe/codec/json_parser.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

namespace troupe {

const char* fault_in_name(std::string_view name) {
  const auto forbidden = [](char c) {
    return c == '/' || c == 0x7f || static_cast<unsigned char>(c) < 0x20;
  };
  if (name.empty() || name.size() > 128)
    return "needs a name of 1 to 128 bytes";
  if (std::ranges::any_of(name, forbidden) || trim(name) != name)
    return "has a name with a slash, a control character or a space at either end";
  if (json::as_utf8(name) != name)
    return "has a name that is not UTF-8";
  return nullptr;
}

void check_name(std::string_view what, std::string_view name) {
  if (const auto* fault = fault_in_name(name))
    throw std::invalid_argument{fmt::format("{} {} {}", what, quote(name), fault)};
}

} // namespace troupe
