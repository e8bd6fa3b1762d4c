#pragma once

#include "troupe/codec/reader.hpp"
#include "troupe/codec/traits.hpp"
#include "troupe/net/tls_context.hpp"

namespace troupe::net {

/// A server's `tls` table.
struct tls_files {
  required<std::filesystem::path> certificate;
  required<std::filesystem::path> key;

  /// Empty, with a fault in `table`, if the files are of no use.
  std::optional<tls_context> load(const codec::reader& table) const;
};
BOOST_DESCRIBE_STRUCT(tls_files, (), (certificate, key))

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
