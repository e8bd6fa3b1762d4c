#pragma once

#include <filesystem>

namespace troupe {

/// How a client uses TLS. It always checks the server's certificate and name.
struct client_tls {
  /// PEM certificates to trust; empty for the system's.
  std::filesystem::path ca_file = {};
  /// The client's own, for a server that asks; both or neither.
  std::filesystem::path certificate = {};
  std::filesystem::path key = {};
};

} // namespace troupe
