#include "troupe/net/tls_context.hpp"

#include "troupe/core/error.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

namespace troupe::net {
namespace {

void check(int status, std::string_view role, const std::filesystem::path& file) {
  if (status == 1)
    return;
  const auto code = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(code);
  throw invalid(fmt::format("cannot use the {} {}: {}", role, file.string(),
                            ERR_SYSTEM_ERROR(code) ? system_message(ERR_GET_REASON(code))
                            : reason != nullptr    ? reason
                                                   : "unknown cause"));
}

std::shared_ptr<SSL_CTX> make_context(const SSL_METHOD* method) {
  auto* context = SSL_CTX_new(method);
  if (context == nullptr)
    throw std::bad_alloc{};
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  // OpenSSL would ask for an encrypted key's password on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  return {context, SSL_CTX_free};
}

void use_identity(SSL_CTX* context, const std::filesystem::path& certificate,
                  const std::filesystem::path& key) {
  check(SSL_CTX_use_certificate_chain_file(context, certificate.c_str()), "certificate",
        certificate);
  check(SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM), "key", key);
  check(SSL_CTX_check_private_key(context), "key", key);
}

} // namespace

tls_context::tls_context(const std::filesystem::path& certificate, const std::filesystem::path& key)
    : context_(make_context(TLS_server_method())) {
  use_identity(native(), certificate, key);
}

tls_context::tls_context(const client_tls& files) : context_(make_context(TLS_client_method())) {
  SSL_CTX_set_verify(native(), SSL_VERIFY_PEER, nullptr);
  check(files.ca_file.empty() ? SSL_CTX_set_default_verify_paths(native())
                              : SSL_CTX_load_verify_file(native(), files.ca_file.c_str()),
        "ca_file", files.ca_file);
  if (!files.certificate.empty())
    use_identity(native(), files.certificate, files.key);
}

} // namespace troupe::net
