#pragma once

#include "troupe/core/error.hpp"

#include <caf/fwd.hpp>

namespace troupe {

/// An `error` as a CAF reply, in the category `troupe`.
caf::error to_caf(const error& failure);

/// The `error` that `to_caf` wrapped, or the nearest to one of CAF's own.
error from_caf(const caf::error& failure);

} // namespace troupe
