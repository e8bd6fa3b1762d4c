#include "troupe/component/handle.hpp"

#include "troupe/core/wording.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace troupe::detail {

void refuse_use(const component_hold* hold) {
  if (hold == nullptr)
    throw std::logic_error{"the component's handle is empty; env.require or env.find fills it"};
  throw unavailable(fmt::format("the component {} {}", quote(hold->name),
                                hold->released ? "has been released" : "is not connected"));
}

} // namespace troupe::detail
