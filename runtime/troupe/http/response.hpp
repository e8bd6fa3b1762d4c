#pragma once

#include "troupe/codec/json_writer.hpp"
#include "troupe/core/error.hpp"

#include <string>
#include <string_view>

namespace troupe::http {

/// The reply to one request. It is sent when the handler and all middleware have returned.
class response {
public:
  /// 200 to 599. Without it, a reply is 200, or 204 if it was given no body.
  response& status(int code);
  int status() const noexcept { return status_ != 0 ? status_ : has_body_ ? 200 : 204; }

  /// Adds a header. Throws if it could break out of its line, or is one that the server writes:
  /// Connection, Content-Length, Date, Transfer-Encoding or X-Request-Id.
  response& header(std::string_view name, std::string_view value);

  /// Sets the body. It is `text/plain` unless a Content-Type header is given.
  response& text(std::string_view content) {
    start_body("text/plain; charset=utf-8").append(content);
    return *this;
  }

  template <class T>
  response& json(const T& value) {
    troupe::json::write(start_body("application/json"), value);
    return *this;
  }

  /// Replaces status and body by those of `failure`. Other headers stay.
  response& fail(const error& failure);

  /// Whether it has a status or a body yet.
  bool answered() const noexcept { return status_ != 0 || has_body_; }

  std::string_view body() const noexcept { return body_; }
  std::string_view content_type() const noexcept {
    return given_type_.empty() ? default_type_ : given_type_;
  }

  /// The other headers, each ending in CRLF.
  std::string_view header_lines() const noexcept { return header_lines_; }

  /// Drops status and body, but keeps the headers.
  void clear_answer() noexcept;
  void clear() noexcept;

private:
  std::string& start_body(std::string_view type) noexcept {
    default_type_ = type;
    has_body_ = true;
    body_.clear();
    return body_;
  }

  int status_ = 0;
  bool has_body_ = false;
  std::string_view default_type_;
  std::string given_type_;
  std::string header_lines_;
  std::string body_;
};

} // namespace troupe::http
