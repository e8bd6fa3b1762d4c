#pragma once

#include "troupe/codec/outline.hpp"
#include "troupe/codec/reader.hpp"
#include "troupe/component/driver.hpp"
#include "troupe/net/tls_options.hpp"

namespace troupe {

/// One `[components.NAME]` table, checked.
struct component_spec {
  component_config config;
  troupe::driver driver;
  duration connect_timeout = std::chrono::seconds{10};
  bool optional = false;
  std::optional<std::filesystem::path> password_file;
  /// As written.
  net::tls_options tls;

  /// Records any faults in `in`.
  static component_spec read(std::string_view name, const codec::reader& in,
                             const driver_map& drivers);

  codec::outline outline() const;

  /// `text` without this component's passwords, which a driver's error may quote.
  std::string redact(std::string text) const;
};

} // namespace troupe
