#include "troupe/reload/loader.hpp"

#include "troupe/config/document.hpp"
#include "troupe/config/files.hpp"
#include "troupe/core/run_here.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

/// Throws the faults that no copy from the server could mend, if there are any.
void check_without_remote(document& alone, const loaded_config& loaded, std::string_view why) {
  alone.expect_overlay();
  try {
    plan::read(alone, loaded.known);
  } catch (const config_error& faults) {
    throw config_error{
        fmt::format("{}\nthe server's copy was not checked: {}", faults.message(), why)};
  }
}

void read_with(loaded_config& made, std::string remote_text) {
  made.remote_text = std::move(remote_text);
  made.layout = plan::read(made.layered(made.file, made.remote_text), made.known);
}

} // namespace

loaded_config loaded_config::load(const config& source, const catalog& known, fallback policy) {
  loaded_config made;
  made.known = known;
  made.file = source.snapshot();
  document alone{made.file};
  made.remote = known.read_remote(alone.root());
  if (!made.remote) {
    made.layout = plan::read(alone, known);
    return made;
  }
  if (alone.has_faults())
    check_without_remote(alone, made, "its table is at fault");

  const auto name = made.remote->name();
  const auto copy = made.remote->cache();
  std::error_code unknown;
  const bool has_copy =
      policy == fallback::last_good_copy && std::filesystem::exists(copy, unknown);
  try {
    std::string fetched;
    run_here([&]() -> task<> { fetched = co_await made.remote->open()->fetch(); });
    read_with(made, fetched);
    // A reload has refused that, so a restart must too.
    if (has_copy && std::ranges::contains(made.layout.empty_parts, name) &&
        read_config_file(copy) != fetched)
      throw config_error{name + " is empty"};
    return made;
  } catch (const config_error& faults) {
    if (!has_copy)
      throw;
    made.remote_problem = faults;
  } catch (const error& failure) {
    made.remote_problem = unavailable(fmt::format("cannot get {}: {}", name, failure.message()));
  }
  const auto& problem = made.remote_problem.value();
  if (!has_copy) {
    check_without_remote(alone, made, problem.message());
    throw error{problem};
  }
  try {
    read_with(made, read_config_file(copy));
  } catch (const config_error& faults) {
    throw config_error{fmt::format("{}\nand with the last good copy, {}:\n{}", problem.message(),
                                   copy.string(), faults.message())};
  }
  return made;
}

config loaded_config::layered(config base, const std::string& layer) const {
  if (remote)
    base.overlay(remote->name(), layer);
  return base;
}

} // namespace troupe
