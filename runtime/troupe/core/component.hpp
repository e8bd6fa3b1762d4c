#pragma once

#include "troupe/core/client_tls.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/core/task.hpp"

#include <filesystem>
#include <optional>
#include <string>

namespace troupe {

struct component_outputs;

/// One `[components.NAME]` table, as its driver gets it.
struct component_config {
  std::string name;
  /// All of `url`. It may hold a password.
  secret url;
  /// From `password` or `password_file`.
  secret password;
  /// The most connections that the whole process may have, if set.
  std::optional<std::size_t> pool_size;
  /// What relative paths are relative to.
  std::filesystem::path directory;
  /// For one call, if set.
  std::optional<duration> timeout = {};
  /// The most calls that one loop may have waiting, if set.
  std::optional<std::size_t> max_calls = {};
  std::optional<client_tls> tls = {};
  /// Null in `check`. See <troupe/backend/settings.hpp>.
  std::shared_ptr<const component_outputs> outputs = {};
};

/// A connection that units share. Derive from it, give the class a `scheme` and a constructor that
/// takes a `component_config`, and register it with `app::use`.
///
/// An object is made for the first holder and disconnected after the last. Its hooks run one at a
/// time on a loop of their own, but its holders call it from theirs, so what they share must be
/// safe for several threads. A static `check(const component_config&)`, if there is one, may throw
/// to refuse the config before anything starts.
class component {
public:
  virtual ~component() = default;

  /// Throw `unreachable` or an Asio error to be called again until `connect_timeout` has passed.
  /// Any other exception fails the start at once.
  virtual task<> connect() = 0;

  /// Runs only after a `connect` that succeeded.
  virtual task<> disconnect() { co_return; }

  /// Runs every second while connected. Throw if the server does not answer; this is also the
  /// place to reconnect.
  virtual task<> ping() { co_return; }
};

} // namespace troupe
