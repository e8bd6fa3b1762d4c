#pragma once

#include "troupe/core/error.hpp"

#include <cstdint>
#include <filesystem>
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

private:
  friend class document;
  enum class form : std::uint8_t { file, toml, json };

  form form_ = form::toml;
  std::filesystem::path path_;
  std::string text_;
  std::vector<std::string> assignments_;
};

/// All that is wrong with a config, a line for each fault.
class config_error : public error {
public:
  explicit config_error(std::string lines) : error(invalid(std::move(lines))) {}
};

} // namespace troupe
