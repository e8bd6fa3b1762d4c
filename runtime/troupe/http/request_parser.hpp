#pragma once

#include "troupe/http/endpoint.hpp"
#include "troupe/http/request.hpp"
#include "troupe/net/buffer.hpp"

namespace troupe::http {

/// Turns a connection's bytes into requests, one at a time. It refuses any framing that two
/// parsers could read differently.
class request_parser {
public:
  enum class progress : std::uint8_t {
    incomplete,
    /// The client waits for "100 Continue".
    wants_continue,
    complete,
    /// See `failure`. Nothing after this can be read.
    refused,
  };

  request_parser(const limits& bounds, request& target);
  ~request_parser();

  /// Consumes what it can. A complete request refers to `in` until more is read into that.
  progress parse(net::buffer& in);

  /// Whether a request's headers have been read and its body is awaited.
  bool in_body() const noexcept { return in_body_; }

  /// The bytes that it holds on to between requests.
  std::size_t capacity() const noexcept { return head_.capacity() + chunks_.capacity(); }

  /// Those of a chunked body that is awaited.
  std::size_t gathered() const noexcept { return in_body_ ? chunks_.size() : 0; }

  const error& failure() const noexcept { return failure_; }

private:
  class message;

  progress parse_head(net::buffer& in);
  progress parse_body(net::buffer& in);
  progress await_head(std::size_t received);
  progress refuse(error reason);

  const limits& limits_;
  request& request_;
  std::unique_ptr<message> message_;
  bool in_body_ = false;
  /// How much of an incomplete head has been searched for its end.
  std::size_t searched_ = 0;
  /// The head of a request whose body arrives later, when the input may have moved.
  std::string head_;
  std::string chunks_;
  error failure_ = invalid("");
};

} // namespace troupe::http
