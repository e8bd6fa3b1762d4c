#pragma once

#include "troupe/core/error.hpp"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

/// Where a config comes from. Nothing is read until it is used.
class config {
public:
  static constexpr std::size_t max_size = std::size_t{4} << 20;
  static constexpr std::size_t max_depth = 64;

  /// An empty one.
  config() = default;

  static config file(std::filesystem::path path);

  /// TOML from memory. Relative paths in it are relative to the working directory.
  static config text(std::string toml);

  /// JSON from memory, taken as it is: `${VAR}` is not expanded.
  static config json(std::string text);

  /// Overrides one value, as `--set` does: `set("log.level=debug")`.
  config& set(std::string assignment);

  // -- for the runtime --------------------------------------------------------------------------

  /// A copy that holds the file's bytes as they are now. Throws `config_error`.
  config snapshot() const;
  config with_bytes(std::string bytes) const;

  /// Layers TOML over the rest, but under what `set` gives. Tables are merged.
  config& overlay(std::string name, std::string toml);

  /// Empty unless it is a file.
  std::filesystem::path absolute_path() const;

  friend bool operator==(const config&, const config&) = default;

private:
  friend class document;
  enum class form : std::uint8_t { file, toml, json };

  form form_ = form::toml;
  std::filesystem::path path_;
  /// The working directory of when it was first read.
  std::filesystem::path base_;
  /// Empty until a file has been read.
  std::optional<std::string> text_;
  std::optional<std::pair<std::string, std::string>> overlay_;
  std::vector<std::string> assignments_;
};

/// All that is wrong with a config, a line for each fault.
class config_error : public error {
public:
  explicit config_error(std::string lines) : error(invalid(std::move(lines))) {}
};

} // namespace troupe
