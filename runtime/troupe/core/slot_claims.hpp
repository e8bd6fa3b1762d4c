#pragma once

#include "troupe/core/task.hpp"

#include <string>

namespace troupe {

/// A moment at which a cron job is due.
using cron_slot = std::chrono::sys_seconds;

/// A component through which processes agree on which of them runs a slot of a cron job.
class slot_claims {
public:
  struct verdict {
    bool won = false;
    /// The last slot that had been claimed before this call, if any.
    std::optional<cron_slot> previous = {};
  };

  /// Of all callers with one `job` and `slot`, at most one wins, and none does after a later slot.
  virtual task<verdict> claim(std::string job, cron_slot slot) = 0;

protected:
  ~slot_claims() = default;
};

} // namespace troupe
