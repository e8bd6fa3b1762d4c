#include "troupe/redis/habits.hpp"

#include "troupe/core/text.hpp"
#include "troupe/redis/reply.hpp"

namespace troupe::redis_driver {
namespace {

struct stateful {
  std::string_view name;
  std::string_view instead;
  /// If there is one, the rule is only for this subcommand.
  std::string_view second = {};
};

constexpr std::string_view for_transactions = "use transaction() or watch()";
constexpr std::string_view for_channels = "use subscribe() or psubscribe()";
constexpr std::string_view unsupported = "it is not supported";

constexpr stateful stateful_commands[] = {
    {"MULTI", for_transactions},
    {"EXEC", for_transactions},
    {"DISCARD", for_transactions},
    {"WATCH", for_transactions},
    {"UNWATCH", for_transactions},
    {"SUBSCRIBE", for_channels},
    {"PSUBSCRIBE", for_channels},
    {"SSUBSCRIBE", for_channels},
    {"UNSUBSCRIBE", for_channels},
    {"PUNSUBSCRIBE", for_channels},
    {"SUNSUBSCRIBE", for_channels},
    {"SELECT", "put the database in the url"},
    {"AUTH", "put the login in the config"},
    {"HELLO", unsupported},
    {"RESET", unsupported},
    {"QUIT", unsupported},
    {"MONITOR", unsupported},
    {"SYNC", unsupported},
    {"PSYNC", unsupported},
    {"REPLCONF", unsupported},
    {"CLIENT", unsupported, "REPLY"},
    {"SCRIPT", unsupported, "DEBUG"},
};

struct blocking {
  std::string_view name;
  /// Where its timeout stands; from the end if negative.
  int position;
  duration unit = std::chrono::seconds{1};
};

constexpr blocking blocking_commands[] = {
    {"BLPOP", -1},
    {"BRPOP", -1},
    {"BRPOPLPUSH", -1},
    {"BLMOVE", -1},
    {"BZPOPMIN", -1},
    {"BZPOPMAX", -1},
    {"BLMPOP", 1},
    {"BZMPOP", 1},
    {"WAIT", -1, std::chrono::milliseconds{1}},
    {"WAITAOF", -1, std::chrono::milliseconds{1}},
};

std::vector<std::string_view> words_of(const redis_command& command) {
  std::vector<std::string_view> words;
  for (auto rest = command.encoded(); !rest.empty();)
    words.push_back(redis_command::next_word(rest));
  return words;
}

/// The server refuses a timeout that is malformed or negative.
duration timeout_in(std::string_view word, duration unit) {
  const auto span = parse_number<double>(word).value_or(-1) * static_cast<double>(unit.count());
  if (span == 0 || span > 1e18)
    return duration::max();
  return duration{span > 0 ? static_cast<duration::rep>(span) : 0};
}

} // namespace

std::string_view name_of(const redis_command& command) noexcept {
  auto rest = command.encoded();
  return redis_command::next_word(rest);
}

void refuse_stateful(const redis_command& command) {
  auto rest = command.encoded();
  const auto name = redis_command::next_word(rest);
  for (const auto& each : stateful_commands)
    if (iequals(name, each.name) &&
        (each.second.empty() ||
         (!rest.empty() && iequals(redis_command::next_word(rest), each.second))))
      throw redis_error{fmt::format("{} would change a connection that others share; {}", each.name,
                                    each.instead)};
}

std::optional<duration> blocking_time(const redis_command& command) {
  const auto name = name_of(command);
  for (const auto& each : blocking_commands) {
    if (!iequals(name, each.name) || command.size() < 2)
      continue;
    const auto words = words_of(command);
    return timeout_in((each.position < 0 ? words.end() : words.begin())[each.position], each.unit);
  }
  const bool in_group = iequals(name, "XREADGROUP");
  if (!in_group && !iequals(name, "XREAD"))
    return std::nullopt;
  const auto words = words_of(command);
  for (std::size_t i = 1; i + 1 < words.size() && !iequals(words[i], "STREAMS"); ++i) {
    if (iequals(words[i], "BLOCK"))
      return timeout_in(words[i + 1], std::chrono::milliseconds{1});
    i += in_group && iequals(words[i], "GROUP") ? 2 : 0;
  }
  return std::nullopt;
}

bool is_passing(std::string_view refusal) noexcept {
  return refusal.starts_with("LOADING") || refusal.starts_with("BUSY") ||
         refusal.starts_with("MASTERDOWN") || refusal.starts_with("ERR max number");
}

} // namespace troupe::redis_driver
