#pragma once

#include "troupe/codec/node_builder.hpp"

namespace boost::json {
class value;
}

namespace troupe {

/// A copy that can be kept, changed and compared.
boost::json::value to_json_value(const codec::node& given);

/// Adds nodes that refer to `given`.
void add_json_value(codec::node_builder& nodes, const boost::json::value& given);

} // namespace troupe
