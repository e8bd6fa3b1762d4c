#pragma once

#include <string>
#include <string_view>

namespace troupe::postgres_driver {

/// `statement` with `$1`, `$2`... for each `?` outside quotes and comments, and `?` for `??`.
std::string number_placeholders(std::string_view statement);

} // namespace troupe::postgres_driver
