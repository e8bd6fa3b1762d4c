#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace troupe {

/// Text that must not reach a log, an error or a reply: it prints and encodes as `***`.
class secret {
public:
  static constexpr std::string_view mask = "***";

  secret() = default;
  explicit secret(std::string text) : text_(std::move(text)) {}

  const std::string& reveal() const noexcept { return text_; }
  bool empty() const noexcept { return text_.empty(); }

private:
  std::string text_;
};

} // namespace troupe

template <>
struct fmt::formatter<troupe::secret> : fmt::formatter<fmt::string_view> {
  auto format(const troupe::secret& /*hidden*/, auto& context) const {
    return fmt::formatter<fmt::string_view>::format(troupe::secret::mask, context);
  }
};
