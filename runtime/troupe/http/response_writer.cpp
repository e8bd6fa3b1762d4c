#include "troupe/http/response_writer.hpp"

#include <boost/beast/http/status.hpp>
#include <fmt/chrono.h>

#include <charconv>

namespace troupe::http {
namespace {

/// More than the fixed parts of a head, with the longest reason phrase, or of a chunk.
constexpr std::size_t overhead = 256;

/// Writes into room that has been reserved, and commits on destruction.
class cursor {
public:
  cursor(net::buffer& out, std::size_t most) : out_(out), start_(out.reserve(most).data()) {}
  cursor(const cursor&) = delete;
  cursor& operator=(const cursor&) = delete;
  ~cursor() { out_.commit(static_cast<std::size_t>(at_ - start_)); }

  cursor& operator<<(std::string_view text) {
    at_ = std::copy(text.begin(), text.end(), at_);
    return *this;
  }

  cursor& number(std::size_t value, int base = 10) {
    at_ = std::to_chars(at_, at_ + 20, value, base).ptr;
    return *this;
  }

private:
  net::buffer& out_;
  char* start_;
  char* at_ = start_;
};

std::string_view reason_for(int status) {
  namespace beast = boost::beast::http;
  const auto known = beast::int_to_status(static_cast<unsigned>(status));
  return known == beast::status::unknown ? "" : std::string_view{beast::obsolete_reason(known)};
}

} // namespace

void response_writer::write(net::buffer& out, const response& reply, const envelope& how,
                            time_point now) {
  if (now >= date_expires_)
    refresh_date(now);
  const int status = reply.status();
  const bool bodiless = is_bodiless(status);
  const bool sized = how.framing == body_framing::sized && !bodiless;
  const auto body = sized && !how.head_only ? reply.body() : std::string_view{};
  const auto type = reply.content_type();

  cursor to{out, overhead + type.size() + how.request_id.size() + reply.header_lines().size() +
                     body.size()};
  if (status == 200)
    to << "HTTP/1.1 200 OK\r\n";
  else
    (to << "HTTP/1.1 ").number(static_cast<std::size_t>(status))
        << " " << reason_for(status) << "\r\n";
  to << std::string_view{date_line_.data(), date_line_.size()};
  if (!type.empty() && !bodiless)
    to << "Content-Type: " << type << "\r\n";
  if (sized)
    (to << "Content-Length: ").number(reply.body().size()) << "\r\n";
  if (how.framing == body_framing::chunked && !bodiless)
    to << "Transfer-Encoding: chunked\r\n";
  if (how.connection != persistence::implied)
    to << (how.connection == persistence::close ? "Connection: close\r\n"
                                                : "Connection: keep-alive\r\n");
  to << "X-Request-Id: " << how.request_id << "\r\n" << reply.header_lines() << "\r\n" << body;
}

void response_writer::write_chunk(net::buffer& out, std::string_view piece) {
  cursor{out, overhead + piece.size()}.number(piece.size(), 16) << "\r\n" << piece << "\r\n";
}

void response_writer::refresh_date(time_point now) {
  using std::chrono::seconds;
  using std::chrono::system_clock;
  const auto wall = clock_.wall();
  const auto second = std::chrono::floor<seconds>(wall);
  fmt::format_to_n(date_line_.data(), date_line_.size(), "Date: {:%a, %d %b %Y %H:%M:%S} GMT\r\n",
                   fmt::gmtime(system_clock::to_time_t(second)));
  date_expires_ = now + (second + seconds{1} - wall);
}

} // namespace troupe::http
