#include "troupe/http/header_rules.hpp"

#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace troupe::http {

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_alphanumeric(c) || std::string_view{"!#$%&'*+-.^_`|~"}.contains(c);
  });
}

void check_header(std::string_view name, std::string_view value) {
  if (!is_token(name))
    throw std::invalid_argument{quote(name) + " is not the name of an HTTP header"};
  if (std::ranges::any_of(value, [](char c) {
        return (static_cast<unsigned char>(c) < 0x20 && c != '\t') || c == 0x7f;
      }))
    throw std::invalid_argument{
        fmt::format("the value for the header {} has a control character", name)};
}

void check_request_header(std::string_view name, std::string_view value) {
  check_header(name, value);
  if (iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding"))
    throw std::invalid_argument{fmt::format("the client writes the header {} itself", name)};
}

} // namespace troupe::http
