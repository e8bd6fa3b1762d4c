#include "troupe/core/usable_cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace troupe {

std::size_t usable_cores(const std::filesystem::path& root) {
  cpu_set_t allowed;
  std::size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? static_cast<std::size_t>(CPU_COUNT(&allowed))
                          : std::thread::hardware_concurrency();
  const auto cap = [&](std::istream& quota_in, std::istream& period_in) {
    long long quota = 0;
    long long period = 0;
    if (quota_in >> quota && period_in >> period && quota > 0 && period > 0)
      cores = std::min(cores, static_cast<std::size_t>((quota + period - 1) / period));
  };

  const auto groups = root / "sys/fs/cgroup";
  std::ifstream v1_quota{groups / "cpu/cpu.cfs_quota_us"};
  std::ifstream v1_period{groups / "cpu/cpu.cfs_period_us"};
  cap(v1_quota, v1_period);

  // With cgroup v2, the quota of every group above ours applies too.
  std::ifstream membership{root / "proc/self/cgroup"};
  std::filesystem::path group;
  for (std::string line; std::getline(membership, line);)
    if (line.starts_with("0::/"))
      group = line.substr(4);
  for (;; group = group.parent_path()) {
    std::ifstream v2{groups / group / "cpu.max"};
    cap(v2, v2);
    if (!group.has_relative_path())
      return std::max<std::size_t>(cores, 1);
  }
}

} // namespace troupe
