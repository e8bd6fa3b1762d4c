#pragma once

#include <string_view>

namespace troupe {

/// What is wrong with `name` for a unit, a Block or a component, continuing a sentence; null if
/// nothing is.
const char* fault_in_name(std::string_view name);

/// Throws that as `std::invalid_argument`. `what` is such as "the Block".
void check_name(std::string_view what, std::string_view name);

} // namespace troupe
