#pragma once

#include "troupe/codec/reader.hpp"
#include "troupe/config/config.hpp"

#include <memory>

namespace boost::json {
class value;
}

namespace troupe {

/// A parsed config, with its variables expanded and its overrides applied. It remembers where each
/// value came from.
class document {
public:
  enum class part : std::uint8_t { base, overlay };

  /// Throws `config_error` if the source cannot be read or parsed.
  explicit document(const config& source);
  ~document();

  codec::reader root() const;
  std::shared_ptr<const boost::json::value> values() const;

  /// Throws `config_error` with file, line and key for every fault recorded so far, if any.
  /// With `table`, only for those in that top-level table.
  void throw_faults(std::string_view table = {}) const;

  bool has_faults() const noexcept;

  /// Has readers let pass what an overlay could yet supply.
  void expect_overlay() noexcept;

  /// Whether that part itself has a value at `path`.
  bool gives(part which, const codec::key_path& path) const;

  /// The value at `path`; null if none is given.
  const boost::json::value* find(const codec::key_path& path) const;

  /// Such as "troupe.toml:14" or "--set", with the variables used there; empty if it is not given.
  std::optional<std::string> source_of(const codec::key_path& path) const;

  /// The names of the file and the overlay, as far as they have no key at all.
  std::vector<std::string> empty_parts() const;

  /// All of it as JSON, with any secrets.
  std::string to_json() const;

private:
  class content;
  std::unique_ptr<content> content_;
};

} // namespace troupe
