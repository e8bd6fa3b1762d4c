#include "troupe/core/trace_context.hpp"

#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {

std::optional<trace_context> trace_context::parse(std::string_view traceparent) {
  constexpr std::string_view shape = "vv-tttttttttttttttttttttttttttttttt-ssssssssssssssss-ff";
  // A later version may add fields, and "ff" is no version.
  if (traceparent.size() < shape.size() || traceparent.starts_with("ff") ||
      (traceparent.size() > shape.size() &&
       (traceparent.starts_with("00") || traceparent[shape.size()] != '-')))
    return std::nullopt;
  for (std::size_t i = 0; i < shape.size(); ++i)
    if (const char c = traceparent[i];
        shape[i] == '-' ? c != '-' : !is_digit(c) && (c < 'a' || c > 'f'))
      return std::nullopt;
  const auto number = [&](std::size_t at, std::size_t digits) {
    std::uint64_t value = 0;
    std::from_chars(&traceparent[at], &traceparent[at] + digits, value, 16);
    return value;
  };
  trace_context read;
  read.id = {number(3, 16), number(19, 16)};
  read.span = number(36, 16);
  read.sampled = (number(53, 2) & 1) != 0;
  return read && (read.id[0] | read.id[1]) != 0 ? std::optional{read} : std::nullopt;
}

void trace_context::adopt_state(std::string_view given) {
  if (!*this || given.empty() || given.size() > max_state_size)
    return;
  // gRPC takes no tab, which is only white space here.
  std::string kept{given};
  std::ranges::replace(kept, '\t', ' ');
  if (std::ranges::all_of(kept, [](char c) { return c >= ' ' && c <= '~'; }))
    state = std::make_shared<std::string>(std::move(kept));
}

std::string trace_context::traceparent() const {
  return fmt::format("00-{}-{:016x}-{:02x}", id_text(), span, sampled ? 1 : 0);
}

std::string trace_context::id_text() const {
  return *this ? fmt::format("{:016x}{:016x}", id[0], id[1]) : "";
}

} // namespace troupe
