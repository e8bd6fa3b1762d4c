#pragma once

#include "troupe/config/config.hpp"

namespace troupe {

config_error too_large(std::string_view name);

/// The bytes of a file. Throws `config_error` if it cannot be read or exceeds `config::max_size`.
std::string read_config_file(const std::filesystem::path& path);

/// Writes a file that only its owner may read, in such a way that a crash leaves the old or the
/// new.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

} // namespace troupe
