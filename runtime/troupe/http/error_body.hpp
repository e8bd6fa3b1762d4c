#pragma once

#include "troupe/codec/traits.hpp"

namespace troupe::http {

/// A `troupe::error`, as the JSON of a reply.
struct error_body {
  required<int> code;
  required<std::string> message;
};
BOOST_DESCRIBE_STRUCT(error_body, (), (code, message))

} // namespace troupe::http
