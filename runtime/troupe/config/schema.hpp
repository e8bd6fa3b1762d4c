#pragma once

#include "troupe/codec/outline.hpp"

#include <boost/json/object.hpp>

namespace troupe {

/// A JSON Schema, draft 7, for a config's value of this shape. The outline's values are its
/// defaults.
boost::json::object schema_of(const codec::outline& shape);

} // namespace troupe
