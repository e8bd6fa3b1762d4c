#include "troupe/core/request_context.hpp"

#include "troupe/core/text.hpp"

#include <algorithm>

namespace troupe {

bool request_id::adopt(std::string_view offered) noexcept {
  const auto harmless = [](char c) {
    return is_alphanumeric(c) || std::string_view{"-_.:=+/"}.contains(c);
  };
  if (offered.empty() || offered.size() > max_size || !std::ranges::all_of(offered, harmless))
    return false;
  size_ = static_cast<std::uint8_t>(offered.copy(text_.data(), max_size));
  return true;
}

void request_id::generate(std::uint64_t random) noexcept {
  size_ = 16;
  for (std::size_t i = 0; i < 16; ++i, random >>= 4)
    text_[i] = "0123456789abcdef"[random & 15];
}

const request_context& request_context::current() noexcept {
  static const request_context none;
  return current_ != nullptr ? *current_ : none;
}

request_context request_context::inherited() noexcept {
  auto context = current();
  context.deadline = never;
  return context;
}

} // namespace troupe
