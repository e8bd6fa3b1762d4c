#pragma once

#include "troupe/core/result.hpp"

#include <string>
#include <string_view>

namespace troupe {

/// Replaces `${VAR}` and `${VAR:-default}` from the environment; `$${` gives a plain `${`. As in a
/// shell, the default also stands in for an empty value. An error continues a sentence about the
/// key.
result<std::string> expand_variables(std::string_view text);

} // namespace troupe
