#pragma once

#include <string_view>

namespace troupe::http {

/// Whether `text` may be a method or a header's name.
bool is_token(std::string_view text);

/// Throws `std::invalid_argument` if the header could break out of its line.
void check_header(std::string_view name, std::string_view value);

/// The same, and if it is one that a client writes itself.
void check_request_header(std::string_view name, std::string_view value);

} // namespace troupe::http
