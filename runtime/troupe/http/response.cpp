#include "troupe/http/response.hpp"

#include "troupe/core/text.hpp"
#include "troupe/http/error_body.hpp"
#include "troupe/http/header_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace troupe::http {
namespace {

constexpr std::string_view servers_own[] = {"Connection", "Content-Length", "Date",
                                            "Transfer-Encoding", "X-Request-Id"};

} // namespace

response& response::status(int code) {
  if (code < 200 || code > 599)
    throw std::invalid_argument{fmt::format("{} is not the status of an HTTP reply", code)};
  status_ = code;
  return *this;
}

response& response::header(std::string_view name, std::string_view value) {
  check_header(name, value);
  if (std::ranges::any_of(servers_own, [&](auto own) { return iequals(own, name); }))
    throw std::invalid_argument{fmt::format("the server writes the header {} itself", name)};
  if (iequals(name, "Content-Type"))
    given_type_ = value;
  else
    header_lines_.append(name).append(": ").append(value).append("\r\n");
  return *this;
}

response& response::fail(const error& failure) {
  status_ = failure.status();
  given_type_.clear();
  return json(error_body{failure.code(), failure.message()});
}

void response::clear_answer() noexcept {
  status_ = 0;
  has_body_ = false;
  default_type_ = {};
  body_.clear();
}

void response::clear() noexcept {
  clear_answer();
  given_type_.clear();
  header_lines_.clear();
}

} // namespace troupe::http
