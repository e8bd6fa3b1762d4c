#include "troupe/http/request_parser.hpp"

#include "troupe/core/text.hpp"

// Beast 1.81 asserts that five bytes have arrived where a valid empty chunked body may have four.
#define BOOST_DISABLE_ASSERTS
#include <boost/assert.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <fmt/format.h>

namespace troupe::http {

namespace beast = boost::beast;

/// Beast's parser for one message, and the checks that it leaves to us.
class request_parser::message final : public beast::http::basic_parser<true> {
public:
  message(request_parser& owner, std::string_view head) : owner_(owner), head_(head) {
    header_limit(UINT32_MAX);
    body_limit(owner.limits_.max_body.bytes);
    owner.request_.headers_.clear();
  }

  /// Parses `head` afresh and returns how much of it was used.
  static std::size_t restart(request_parser& owner, std::string_view head,
                             beast::error_code& failure) {
    std::destroy_at(owner.message_.get());
    return std::construct_at(owner.message_.get(), owner, head)
        ->put(boost::asio::const_buffer{head.data(), head.size()}, failure);
  }

  std::optional<error> objection() const {
    if (folded_)
      return invalid("a header is folded over two lines");
    if (hosts_ > 1 || (hosts_ == 0 && !owner_.request_.is_old_version_))
      return invalid("a request must have one Host header");
    if (framings_ > 1 || listed_length_)
      return invalid("a request may have one Content-Length or one Transfer-Encoding, not more");
    if (encoding_ && (!chunked() || owner_.request_.is_old_version_))
      return invalid("Transfer-Encoding needs HTTP/1.1 and must end in chunked");
    if (encoding_ && !iequals(*encoding_, "chunked"))
      return error{50100, "the only Transfer-Encoding supported is chunked"};
    if (expectation_ && !iequals(*expectation_, "100-continue"))
      return error{41700, "the only Expect supported is 100-continue"};
    return std::nullopt;
  }

  error explain(beast::error_code failure) const {
    if (failure == beast::http::error::body_limit)
      return {41300, "the body is larger than " + format_byte_size(owner_.limits_.max_body)};
    return invalid("malformed request: " + failure.message());
  }

  bool expects_continue() const { return expectation_ && !owner_.request_.is_old_version_; }

private:
  using text = beast::string_view;
  using status = beast::error_code;

  void on_request_impl(beast::http::verb verb, text method, text target, int version,
                       status&) override {
    auto& parsed = owner_.request_;
    parsed.method_ = method;
    parsed.target_ = target;
    parsed.is_head_ = verb == beast::http::verb::head;
    parsed.is_old_version_ = version < 11;
  }

  void on_field_impl(beast::http::field known, text name, text value, status&) override {
    using beast::http::field;
    if (is_header_done())
      return; // A trailer.
    // Beast joins folded lines in a buffer of its own, unless the first is empty.
    const std::less_equal<const char*> in_order;
    if (!in_order(name.end(), value.data()) ||
        !in_order(value.data(), head_.data() + head_.size()) ||
        (value.data() - name.end() > 2 &&
         std::find(name.end(), value.data(), '\n') != value.data())) {
      folded_ = true;
      return;
    }
    owner_.request_.headers_.push_back({name, value});
    if (known == field::host) {
      ++hosts_;
    } else if (known == field::content_length) {
      ++framings_;
      listed_length_ |= value.contains(',');
    } else if (known == field::transfer_encoding) {
      ++framings_;
      encoding_ = value;
    } else if (known == field::expect) {
      expectation_ = value;
    }
  }

  std::size_t on_chunk_body_impl(std::uint64_t, text body, status&) override {
    owner_.chunks_.append(body.data(), body.size());
    return body.size();
  }

  void on_response_impl(int, text, int, status&) override {}
  void on_header_impl(status&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, status&) override {}
  std::size_t on_body_impl(text body, status&) override { return body.size(); }
  void on_chunk_header_impl(std::uint64_t, text, status&) override {}
  void on_finish_impl(status&) override {}

  request_parser& owner_;
  std::string_view head_;
  int hosts_ = 0;
  int framings_ = 0;
  bool folded_ = false;
  bool listed_length_ = false;
  std::optional<std::string_view> encoding_;
  std::optional<std::string_view> expectation_;
};

request_parser::request_parser(const limits& bounds, request& target)
    : limits_(bounds), request_(target), message_(std::make_unique<message>(*this, "")) {}

request_parser::~request_parser() = default;

request_parser::progress request_parser::parse(net::buffer& in) {
  return in_body_ ? parse_body(in) : parse_head(in);
}

request_parser::progress request_parser::parse_head(net::buffer& in) {
  while (in.view().starts_with("\r\n")) {
    in.consume(2);
    searched_ = 0;
  }
  const auto head = in.view().substr(0, limits_.max_headers.bytes);
  request_.is_head_ = false;
  // A head that comes in pieces is parsed again only once its end is there.
  if (head.size() < 2 ||
      (searched_ > 3 && head.find("\r\n\r\n", searched_ - 3) == std::string_view::npos))
    return await_head(head.size());

  beast::error_code failure;
  const auto size = message::restart(*this, head, failure);
  if (failure == beast::http::error::need_more)
    return await_head(head.size());
  searched_ = 0;
  if (failure)
    return refuse(message_->explain(failure));
  if (auto reason = message_->objection())
    return refuse(std::move(*reason));
  request_.keep_alive_ = message_->keep_alive();

  const auto length = message_->content_length().value_or(0);
  if (!message_->chunked() && in.size() - size >= length) {
    request_.body_ = in.view().substr(size, length);
    in.consume(size + length);
    return progress::complete;
  }
  head_ = head.substr(0, size);
  message::restart(*this, head_, failure);
  message_->eager(true);
  in.consume(size);
  in_body_ = true;
  chunks_.clear();
  return message_->expects_continue() && in.empty() ? progress::wants_continue : parse_body(in);
}

request_parser::progress request_parser::parse_body(net::buffer& in) {
  if (message_->chunked()) {
    beast::error_code failure;
    while (!failure && !in.empty() && !message_->is_done())
      in.consume(message_->put(boost::asio::const_buffer{in.view().data(), in.size()}, failure));
    if (failure && failure != beast::http::error::need_more)
      return refuse(message_->explain(failure));
    if (!message_->is_done())
      return await_head(in.size()); // What is left is a chunk's size line or the trailers.
    request_.body_ = chunks_;
  } else {
    const auto length = message_->content_length().value_or(0);
    if (in.size() < length)
      return progress::incomplete;
    request_.body_ = in.view().substr(0, length);
    in.consume(length);
  }
  in_body_ = false;
  searched_ = 0;
  return progress::complete;
}

request_parser::progress request_parser::await_head(std::size_t received) {
  if (received >= limits_.max_headers.bytes)
    return refuse({43100, "the headers are larger than " + format_byte_size(limits_.max_headers)});
  searched_ = received;
  return progress::incomplete;
}

request_parser::progress request_parser::refuse(error reason) {
  failure_ = std::move(reason);
  return progress::refused;
}

} // namespace troupe::http
