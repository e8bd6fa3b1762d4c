#pragma once

#include "troupe/codec/reader.hpp"
#include "troupe/config/config.hpp"

#include <memory>

namespace troupe {

/// A parsed config, with its variables expanded and its overrides applied. It remembers where each
/// value came from.
class document {
public:
  /// Throws `config_error` if the source cannot be read or parsed.
  explicit document(const config& source);
  ~document();

  codec::reader root() const;

  /// Throws `config_error` with file, line and key for every fault recorded so far, if any.
  /// With `table`, only for those in that top-level table.
  void throw_faults(std::string_view table = {}) const;

  /// All of it as JSON, with any secrets.
  std::string to_json() const;

private:
  class content;
  std::unique_ptr<content> content_;
};

/// The bytes of a file. Throws `config_error` if it cannot be read or exceeds `config::max_size`.
std::string read_config_file(const std::filesystem::path& path);

} // namespace troupe
