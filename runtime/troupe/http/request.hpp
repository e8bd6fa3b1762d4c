#pragma once

#include "troupe/codec/json_parser.hpp"
#include "troupe/core/request_context.hpp"
#include "troupe/core/task.hpp"
#include "troupe/http/response.hpp"
#include "troupe/net/address.hpp"

#include <span>
#include <vector>

namespace troupe::http {

class connection;

struct field {
  std::string_view name;
  std::string_view value;
};

/// A reply's body, sent piece by piece. It ends when the handler does.
class body_stream {
public:
  /// Sends `piece`, and waits while the client is behind. Throws `cancelled` once the client has
  /// gone or nothing has moved for the idle timeout.
  task<> write(std::string_view piece) const;

private:
  friend class request;
  explicit body_stream(connection& target) noexcept : target_(&target) {}

  connection* target_;
};

/// One request, whole. It and every view that it gives stay valid until its handler ends.
class request {
public:
  std::string_view method() const noexcept { return method_; }

  /// As it was sent: still percent-encoded, and with its query.
  std::string_view target() const noexcept { return target_; }

  /// Percent-decoded, without the query.
  std::string_view path() const noexcept { return path_; }

  std::string_view body() const noexcept { return body_; }
  std::span<const field> headers() const noexcept { return headers_; }

  /// The first header of that name, in any letter case.
  std::optional<std::string_view> header(std::string_view name) const noexcept;

  /// The caller's `X-Request-Id`, or a new one.
  std::string_view id() const noexcept { return context_.id.text(); }

  /// The other end of the connection.
  net::address peer() const;

  /// What `{name}` or `{name...}` in the route matched, decoded.
  std::string_view param(std::string_view name) const;

  /// The same as a number, duration or enum. Throws `invalid` if it is none.
  template <class T>
  T param(std::string_view name) const {
    return convert<T>(name, param(name));
  }

  /// The query's decoded names and values, in order. Throws `invalid` for a bad percent-escape.
  std::span<const field> query() const;

  /// The first value of that name.
  std::optional<std::string_view> query(std::string_view name) const;

  template <class T>
  std::optional<T> query(std::string_view name) const {
    const auto word = query(name);
    return word ? std::optional{convert<T>(name, *word)} : std::nullopt;
  }

  /// The body as a `T`. Throws `invalid`, naming the field at fault.
  template <class T>
  T json() const {
    return troupe::json::decode<T>(body_);
  }

  response& reply() noexcept { return reply_; }

  /// Gives this request `span` from now, in place of the server's `request_timeout`.
  void allow(duration span);

  /// Sends the status and headers of `reply()` now, and lifts the deadline. For coroutine handlers.
  body_stream stream(std::string_view content_type);

private:
  friend class connection;
  friend class request_parser;
  friend class router;

  template <class T>
  static T convert(std::string_view name, std::string_view word) {
    T value{};
    troupe::json::read_word(name, word, [&](const codec::reader& in) { codec::decode(in, value); });
    return value;
  }

  /// Derives path, segments and query from the target. Returns what is wrong with it, or null.
  const char* split_target();

  std::string_view method_;
  std::string_view target_;
  std::string_view body_;
  std::vector<field> headers_;
  bool is_head_ = false;
  bool is_old_version_ = false;
  bool keep_alive_ = false;

  std::string_view path_;
  std::vector<std::string_view> segments_;
  std::string decoded_path_;
  std::vector<std::string_view> param_values_;
  std::span<const std::string> param_names_;

  std::string_view raw_query_;
  mutable std::vector<field> query_;
  mutable std::string decoded_query_;

  request_context context_;
  response reply_;
  connection* connection_ = nullptr;
};

} // namespace troupe::http
