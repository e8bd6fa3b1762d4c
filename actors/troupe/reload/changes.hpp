#pragma once

#include <string>
#include <vector>

namespace boost::json {
class value;
}

namespace troupe {

/// The keys that differ between two configs and that no reload applies: all but `log.level` and the
/// units' settings.
std::vector<std::string> keys_that_need_a_restart(const boost::json::value& running,
                                                  const boost::json::value& wanted);

} // namespace troupe
