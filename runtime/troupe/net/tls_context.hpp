#pragma once

#include "troupe/core/client_tls.hpp"

#include <memory>

struct ssl_ctx_st;

namespace troupe::net {

/// The certificates of a server or of a client, for TLS 1.2 and later. Any thread may use it.
class tls_context {
public:
  /// Reads PEM files; the certificate may be followed by its chain. Throws, naming file and cause.
  tls_context(const std::filesystem::path& certificate, const std::filesystem::path& key);

  /// A client's. Throws likewise.
  explicit tls_context(const client_tls& files);

  ssl_ctx_st* native() const noexcept { return context_.get(); }

private:
  std::shared_ptr<ssl_ctx_st> context_;
};

} // namespace troupe::net
