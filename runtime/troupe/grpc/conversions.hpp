#pragma once

#include "troupe/grpc/stream.hpp"

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include <filesystem>
#include <map>

namespace troupe::grpc_driver {

/// The trailer that carries an error's own code.
inline constexpr auto code_key = "troupe-code";

using metadata_map = std::multimap<::grpc::string_ref, ::grpc::string_ref>;

std::optional<std::string_view> find_metadata(const metadata_map& all, std::string_view name);

::grpc::Status status_of(const error& failure);
error error_of(const ::grpc::Status& status, const metadata_map& trailers);

::grpc::ByteBuffer serialized(const message& sent);

/// Throws `invalid`.
void parse(::grpc::ByteBuffer& bytes, message& into);

/// Empty for no path.
std::string pem_in(const std::filesystem::path& file);

} // namespace troupe::grpc_driver
