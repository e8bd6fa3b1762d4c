#pragma once

#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// Records a fault in `root` unless the units' names differ, and their `needs` name units that
/// start and form no cycle.
void check_needs(const codec::reader& root, const std::vector<unit_spec_ptr>& units);

} // namespace troupe
