#include "troupe/observe/metric_writer.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

namespace troupe {
namespace {

/// The fields of /proc/self/stat, numbered as in proc(5); 0 for those that are not numbers.
std::vector<double> stat_fields() {
  std::string line;
  std::getline(std::ifstream{"/proc/self/stat"}, line);
  std::istringstream rest{line.substr(line.rfind(')') + 1)};
  std::vector<double> fields(3);
  for (std::string word; rest >> word;)
    fields.push_back(std::strtod(word.c_str(), nullptr));
  return fields;
}

double boot_time() {
  timespec wall{};
  timespec up{};
  clock_gettime(CLOCK_REALTIME, &wall);
  clock_gettime(CLOCK_BOOTTIME, &up);
  // Whole seconds, so that it does not jitter from scrape to scrape.
  return static_cast<double>(wall.tv_sec - up.tv_sec - (wall.tv_nsec < up.tv_nsec ? 1 : 0));
}

} // namespace

void write_process_metrics(metric_writer& out) {
  const auto gauge = [&](std::string_view name, std::string_view help, double value) {
    out.family(name, metric_kind::gauge, help).sample(value);
  };
  if (const auto stat = stat_fields(); stat.size() > 24) {
    const auto ticks = static_cast<double>(sysconf(_SC_CLK_TCK));
    out.family("process_cpu_seconds_total", metric_kind::counter, "User and system CPU time.")
        .sample((stat[14] + stat[15]) / ticks);
    gauge("process_threads", "Threads.", stat[20]);
    gauge("process_start_time_seconds", "When the process started, since the epoch.",
          boot_time() + stat[22] / ticks);
    gauge("process_virtual_memory_bytes", "Virtual memory.", stat[23]);
    gauge("process_resident_memory_bytes", "Resident memory.",
          stat[24] * static_cast<double>(sysconf(_SC_PAGESIZE)));
  }
  std::error_code failure;
  if (const std::filesystem::directory_iterator open{"/proc/self/fd", failure}; !failure)
    gauge("process_open_fds", "Open file descriptors.",
          static_cast<double>(std::distance(open, {}) - 1));
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0)
    gauge("process_max_fds", "The limit on open file descriptors.",
          static_cast<double>(limit.rlim_cur));
}

} // namespace troupe
