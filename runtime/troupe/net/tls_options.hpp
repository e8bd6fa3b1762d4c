#pragma once

#include "troupe/codec/reader.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/core/client_tls.hpp"

namespace troupe::net {

/// The keys of a config table that make a client use TLS. Naming a file implies `tls = true`.
struct tls_options {
  std::optional<bool> tls = {};
  std::optional<std::filesystem::path> ca_file = {};
  std::optional<std::filesystem::path> certificate = {};
  std::optional<std::filesystem::path> key = {};

  /// Empty for no TLS. Records in `table` what cannot work.
  std::optional<client_tls> checked(const codec::reader& table) const;
};
BOOST_DESCRIBE_STRUCT(tls_options, (), (tls, ca_file, certificate, key))

} // namespace troupe::net
