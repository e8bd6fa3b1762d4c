#include "troupe/net/tls_options.hpp"

#include "troupe/core/error.hpp"

namespace troupe::net {

std::optional<tls_context> tls_files::load(const codec::reader& table) const {
  try {
    return tls_context{*certificate, *key};
  } catch (const error& failure) {
    table.fail(failure.message());
    return std::nullopt;
  }
}

std::optional<client_tls> tls_options::checked(const codec::reader& table) const {
  client_tls files{ca_file.value_or(""), certificate.value_or(""), key.value_or("")};
  const bool has_files = !files.ca_file.empty() || !files.certificate.empty() || !files.key.empty();
  if (!has_files)
    return tls == true ? std::optional{files} : std::nullopt;
  try {
    if (tls == false)
      table["tls"].fail("is false, but a file for TLS is named beside it");
    else if (files.certificate.empty() != files.key.empty())
      table[files.key.empty() ? "key" : "certificate"].fail(
          "is required: certificate and key go together");
    else
      tls_context{files};
  } catch (const error& failure) {
    table.fail(failure.message());
  }
  return files;
}

} // namespace troupe::net
