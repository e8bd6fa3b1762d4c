#include "troupe/reload/changes.hpp"

#include "troupe/codec/reader.hpp"

#include <boost/json/value.hpp>

namespace troupe {
namespace {

namespace bj = boost::json;

bool is_step(const codec::key_path& path, std::size_t position, std::string_view key) {
  return std::get<std::string>(path[position]) == key;
}

/// Either value may be null.
void compare(const bj::value* running, const bj::value* wanted, codec::key_path& path,
             std::vector<std::string>& keys) {
  const bool in_units =
      !path.empty() && (is_step(path, 0, "services") || is_step(path, 0, "workers"));
  if ((path.size() == 3 && in_units && is_step(path, 2, "settings")) ||
      (path.size() == 2 && is_step(path, 0, "log") && is_step(path, 1, "level")))
    return;
  // A top-level table that is left out is an empty one.
  static const bj::object empty;
  const auto table = [&](const bj::value* value) {
    return value != nullptr ? value->if_object() : path.size() == 1 ? &empty : nullptr;
  };
  const auto* before = table(running);
  const auto* after = table(wanted);
  if (before == nullptr || after == nullptr) {
    if (running == nullptr || wanted == nullptr || *running != *wanted)
      keys.push_back(codec::to_string(path));
    return;
  }
  const auto descend = [&](std::string_view key) {
    path.emplace_back(std::string{key});
    compare(before->if_contains(key), after->if_contains(key), path, keys);
    path.pop_back();
  };
  for (const auto& each : *before)
    descend(each.key());
  for (const auto& each : *after)
    if (!before->contains(each.key()))
      descend(each.key());
}

} // namespace

std::vector<std::string> keys_that_need_a_restart(const bj::value& running,
                                                  const bj::value& wanted) {
  codec::key_path path;
  std::vector<std::string> keys;
  compare(&running, &wanted, path, keys);
  return keys;
}

} // namespace troupe
