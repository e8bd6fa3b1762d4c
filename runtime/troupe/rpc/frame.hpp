#pragma once

#include "troupe/core/error.hpp"
#include "troupe/net/buffer.hpp"
#include "troupe/rpc/payload.hpp"

namespace troupe::rpc {

/// The metadata that has a meaning. Those with "troupe" in them are Troupe's own, and Go ignores
/// them.
namespace key {
inline constexpr std::string_view error = "__rpcx_error__";
inline constexpr std::string_view token = "__AUTH";
inline constexpr std::string_view milliseconds_left = "__ServerTimeout";
inline constexpr std::string_view trace = "traceparent";
inline constexpr std::string_view trace_state = "tracestate";
inline constexpr std::string_view request_id = "x-request-id";
inline constexpr std::string_view code = "__troupe_code";
/// On an error: no handler has run.
inline constexpr std::string_view unrun = "__troupe_unrun";
/// On a request: its caller has another endpoint, and would rather go there than wait.
inline constexpr std::string_view elsewhere = "__troupe_else";
/// On a connection's first request: its client understands the `notices`.
inline constexpr std::string_view hello = "__troupe";
} // namespace key

/// The methods of the frames that a server pushes to a client that has said hello.
namespace notices {
/// Send no further call on this connection.
inline constexpr std::string_view leaving = "__troupe_leaving";
/// No call that is still unanswered has been run, or will be.
inline constexpr std::string_view gone = "__troupe_gone";
} // namespace notices

/// One message of the rpcx protocol. It refers to bytes elsewhere.
struct frame {
  static constexpr std::size_t header_size = 16;
  /// As in Go, a payload up to this size is never compressed.
  static constexpr std::size_t smallest_gzipped = 1024;

  std::uint8_t version = 0;
  bool is_response = false;
  bool is_heartbeat = false;
  bool is_oneway = false;
  bool is_gzipped = false;
  bool is_error = false;
  encoding format = encoding::raw;
  std::uint64_t sequence = 0;
  std::string_view service = {};
  std::string_view method = {};
  /// As `add_metadata` writes it.
  std::string_view metadata = {};
  std::string_view body = {};

  /// The frame that `input` begins with; empty until all of it is there. Throws `invalid` if it is
  /// malformed, and as soon as its header shows that it has more than `max_size` bytes.
  static std::optional<frame> parse(std::string_view input, std::size_t max_size);

  std::size_t size() const noexcept;
  void write(net::buffer& out) const;

  /// A copy that refers to `storage`.
  frame kept_in(std::string& storage) const;

  /// A response to this one, with no metadata or body.
  frame response() const noexcept;

  /// The last value for `name`.
  std::optional<std::string_view> find(std::string_view name) const noexcept;

  /// What an error response stands for.
  error failure() const;
};

void add_metadata(std::string& block, std::string_view name, std::string_view value);

/// Takes the first pair off a block that has been parsed.
std::pair<std::string_view, std::string_view> next_metadata(std::string_view& block) noexcept;

/// The metadata of an error response.
std::string metadata_of(const error& failure, bool unrun);

} // namespace troupe::rpc
