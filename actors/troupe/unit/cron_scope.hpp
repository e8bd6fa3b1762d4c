#pragma once

#include "troupe/component/handle.hpp"
#include "troupe/core/slot_claims.hpp"

#include <functional>

namespace troupe {

/// How often each slot of a cron job runs: `once_per_process` or `once_across(component)`.
struct cron_scope {
  /// Empty for once in every process.
  std::function<task<slot_claims::verdict>(std::string job, cron_slot slot)> claim;
};

inline const cron_scope once_per_process{};

/// Once in all the processes that share an SQL or Redis component and have a unit of this name. A
/// slot that cannot be claimed there is not run. Throws if the handle is empty.
template <class Component>
cron_scope once_across(handle<Component> shared) {
  static_assert(std::is_base_of_v<slot_claims, Component>,
                "once_across takes the handle of a troupe::sql or a troupe::redis");
  if (!shared)
    detail::refuse_use(nullptr);
  return {[shared = std::move(shared)](std::string job, cron_slot slot) {
    return shared->claim(std::move(job), slot);
  }};
}

} // namespace troupe
