#include "troupe/reload/loader.hpp"

#include "troupe/config/document.hpp"
#include "troupe/config/files.hpp"
#include "troupe/core/run_here.hpp"

#include <fmt/format.h>

namespace troupe {

loaded_config loaded_config::load(const config& source, const catalog& known, fallback policy) {
  loaded_config made;
  made.known = known;
  made.file = source.snapshot();
  const document alone{made.file};
  made.remote = known.read_remote(alone.root());
  if (!made.remote || alone.has_faults()) {
    made.layout = made.remote ? plan::read(made.file, known) : plan::read(alone, known);
    return made;
  }
  try {
    run_here([&]() -> task<> { made.remote_text = co_await made.remote->open()->fetch(); });
    made.layout = plan::read(made.layered(made.file, made.remote_text), known);
    return made;
  } catch (const error& failure) {
    std::error_code unknown;
    if (policy == fallback::last_good_copy &&
        std::filesystem::exists(made.remote->cache(), unknown))
      made.remote_problem = failure;
    else if (failure.kind() == error_kind::invalid)
      throw;
    else
      throw unavailable(fmt::format("cannot get {}: {}", made.remote->name(), failure.message()));
  }
  made.remote_text = read_config_file(made.remote->cache());
  made.layout = plan::read(made.layered(made.file, made.remote_text), known);
  return made;
}

config loaded_config::layered(config base, const std::string& layer) const {
  if (remote)
    base.overlay(remote->name(), layer);
  return base;
}

} // namespace troupe
