#pragma once

#include <stdexcept>
#include <string_view>

/// Each target gives any bytes to what Troupe parses itself. It returns if they are refused in the
/// documented way, or read into something that passes its checks; otherwise it throws.
namespace troupe::fuzz {

void rpc_frames(std::string_view input);
void http_requests(std::string_view input);
void plain_values(std::string_view input);
void cron_lines(std::string_view input);
void memcache_replies(std::string_view input);

struct target {
  /// Also that of its folder in corpus/.
  std::string_view name;
  void (*run)(std::string_view input);
};

inline constexpr target targets[] = {{"rpc", rpc_frames},
                                     {"http", http_requests},
                                     {"values", plain_values},
                                     {"cron", cron_lines},
                                     {"memcache", memcache_replies}};

/// Of a type that nothing here takes for a refusal.
struct broken_check : std::runtime_error {
  using runtime_error::runtime_error;
};

inline void expect(bool holds, const char* what) {
  if (!holds)
    throw broken_check{what};
}

} // namespace troupe::fuzz
