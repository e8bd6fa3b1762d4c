#include "troupe/grpc/conversions.hpp"

#include "troupe/config/files.hpp"
#include "troupe/core/text.hpp"

#include <grpcpp/impl/codegen/proto_utils.h>

namespace troupe::grpc_driver {
namespace {

using code = ::grpc::StatusCode;

/// Each way, the first that fits counts.
constexpr std::pair<code, int> statuses[] = {
    {code::INVALID_ARGUMENT, 400},
    {code::UNAUTHENTICATED, 401},
    {code::PERMISSION_DENIED, 403},
    {code::NOT_FOUND, 404},
    {code::ALREADY_EXISTS, 409},
    {code::ABORTED, 409},
    {code::FAILED_PRECONDITION, 412},
    {code::OUT_OF_RANGE, 416},
    {code::RESOURCE_EXHAUSTED, 429},
    {code::CANCELLED, 499},
    {code::INTERNAL, 500},
    {code::UNIMPLEMENTED, 501},
    {code::UNAVAILABLE, 503},
    {code::DEADLINE_EXCEEDED, 504},
};

} // namespace

std::optional<std::string_view> find_metadata(const metadata_map& all, std::string_view name) {
  const auto found = all.find({name.data(), name.size()});
  if (found == all.end())
    return std::nullopt;
  return std::string_view{found->second.data(), found->second.size()};
}

::grpc::Status status_of(const error& failure) {
  // It travels in the trailers, of which clients take 8 KiB, and may triple in size.
  constexpr std::size_t longest_text = 2000;
  const auto* found = std::ranges::find(statuses, failure.status(), &std::pair<code, int>::second);
  auto chosen = failure.status() < 500 ? code::INVALID_ARGUMENT : code::INTERNAL;
  // Clients take UNAVAILABLE for leave to try again.
  if (failure.code() == outcome_unknown.default_code)
    chosen = code::UNKNOWN;
  else if (found != std::end(statuses))
    chosen = found->first;
  return {chosen, failure.message().substr(0, longest_text)};
}

error error_of(const ::grpc::Status& status, const metadata_map& trailers) {
  const auto* found =
      std::ranges::find(statuses, status.error_code(), &std::pair<code, int>::first);
  const auto own = parse_number<int>(find_metadata(trailers, code_key).value_or(""));
  if (!own && status.error_code() == code::DEADLINE_EXCEEDED)
    return outcome_unknown(unanswered_code, status.error_message());
  return {own.value_or(100 * (found != std::end(statuses) ? found->second : 500)),
          status.error_message()};
}

::grpc::ByteBuffer serialized(const message& sent) {
  ::grpc::ByteBuffer bytes;
  bool is_own = false;
  if (!::grpc::SerializationTraits<message>::Serialize(sent, &bytes, &is_own).ok())
    throw internal("cannot serialize a " + sent.GetTypeName());
  return bytes;
}

void parse(::grpc::ByteBuffer& bytes, message& into) {
  if (!::grpc::SerializationTraits<message>::Deserialize(&bytes, &into).ok())
    throw invalid("a message is no " + into.GetTypeName());
}

std::string pem_in(const std::filesystem::path& file) {
  return file.empty() ? "" : read_config_file(file);
}

} // namespace troupe::grpc_driver
