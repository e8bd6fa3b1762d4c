#include "troupe/redis/reply.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {

std::int64_t redis_reply::integer() const {
  if (const auto* whole = std::get_if<std::int64_t>(&value_))
    return *whole;
  if (const auto* digits = std::get_if<std::string>(&value_))
    if (const auto parsed = parse_number<std::int64_t>(*digits))
      return *parsed;
  mismatch("an integer");
}

double redis_reply::real() const {
  if (const auto* whole = std::get_if<std::int64_t>(&value_))
    return static_cast<double>(*whole);
  if (const auto* digits = std::get_if<std::string>(&value_))
    if (const auto parsed = parse_number<double>(*digits))
      return *parsed;
  mismatch("a number");
}

const std::string& redis_reply::text() const& {
  if (!std::holds_alternative<std::string>(value_))
    mismatch("text");
  return std::get<std::string>(value_);
}

std::string redis_reply::text() && {
  text();
  return std::get<std::string>(std::move(value_));
}

const redis_reply::list& redis_reply::items() const& {
  if (!std::holds_alternative<list>(value_))
    mismatch("a list");
  return std::get<list>(value_);
}

redis_reply::list redis_reply::items() && {
  items();
  return std::get<list>(std::move(value_));
}

bool redis_reply::is_true() const {
  const auto* status = std::get_if<std::string>(&value_);
  return !is_nil() && ((status != nullptr && *status == "OK") || integer() != 0);
}

redis_reply::list redis_reply::pairs() && {
  if (items().size() % 2 != 0)
    mismatch("names and values");
  return std::move(*this).items();
}

void redis_reply::mismatch(std::string_view wanted) const {
  if (const auto* refused = std::get_if<refusal>(&value_))
    throw redis_error{refused->text};
  constexpr std::string_view kinds[] = {"nil, which needs a std::optional", "an integer", "text",
                                        "a list"};
  throw redis_error{
      fmt::format("the reply should be {}, but is {}", wanted, kinds[value_.index()])};
}

} // namespace troupe
