#include "troupe/redis/command.hpp"

#include "troupe/core/text.hpp"

namespace troupe {

void redis_command::add_word(std::string_view word) {
  constexpr std::size_t usual_size = 96;
  if (size_++ == 0)
    encoded_.reserve(usual_size);
  const fmt::format_int size{word.size()};
  encoded_.append("$").append(size.data(), size.size()).append("\r\n").append(word).append("\r\n");
}

std::string_view redis_command::next_word(std::string_view& encoded) noexcept {
  encoded.remove_prefix(1);
  const auto size = parse_number<std::size_t>(take_until(encoded, '\r')).value_or(0);
  const auto word = encoded.substr(1, size);
  encoded.remove_prefix(size + 3);
  return word;
}

} // namespace troupe
