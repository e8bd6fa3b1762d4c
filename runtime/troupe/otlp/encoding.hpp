#pragma once

#include "troupe/observe/span.hpp"

#include <span>

namespace troupe::otlp {

/// An export request in OTLP's JSON form. Each unit is a resource, whose `service.name` it is.
std::string encode(std::span<const span_record> spans);

} // namespace troupe::otlp
