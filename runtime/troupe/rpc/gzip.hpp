#pragma once

#include <string>
#include <string_view>

namespace troupe::rpc {

std::string gzip(std::string_view bytes);

/// Throws `invalid` if `packed` is malformed, or as soon as it has given more than `max_size`.
std::string gunzip(std::string_view packed, std::size_t max_size);

} // namespace troupe::rpc
