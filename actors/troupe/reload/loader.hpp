#pragma once

#include "troupe/root/plan.hpp"

namespace troupe {

/// A config as it was read at the start, with all that reloading it needs.
struct loaded_config {
  /// Whether a server's copy that cannot be had, or is at fault, may be replaced by the last good
  /// one.
  enum class fallback : std::uint8_t { none, last_good_copy };

  /// Reads the file and any server's copy, which may block for that server's timeout. Throws
  /// `config_error`, or why the server's copy cannot be had.
  static loaded_config load(const config& source, const catalog& known, fallback policy);

  /// `base`, with the server's copy `layer` over it.
  config layered(config base, const std::string& layer) const;

  catalog known;
  /// It holds the file's bytes.
  config file;
  /// Null unless the file names a server.
  std::shared_ptr<const remote_config> remote;
  std::string remote_text;
  /// Why `remote_text` is the last good copy instead of the server's.
  std::optional<error> remote_problem;
  plan layout;
};

} // namespace troupe
