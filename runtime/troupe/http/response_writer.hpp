#pragma once

#include "troupe/core/platform.hpp"
#include "troupe/http/response.hpp"
#include "troupe/net/buffer.hpp"

namespace troupe::http {

/// Turns responses into bytes. Belongs to one loop.
class response_writer {
public:
  enum class body_framing : std::uint8_t { sized, chunked, until_close };
  enum class persistence : std::uint8_t { implied, keep_alive, close };

  struct envelope {
    std::string_view request_id;
    body_framing framing = body_framing::sized;
    persistence connection = persistence::implied;
    bool head_only = false;
  };

  static bool is_bodiless(int status) noexcept { return status == 204 || status == 304; }

  explicit response_writer(const platform& clock) : clock_(clock) {}

  /// Writes the head, and the body too if it is sized.
  void write(net::buffer& out, const response& reply, const envelope& how, time_point now);

  /// An empty piece ends the body.
  static void write_chunk(net::buffer& out, std::string_view piece);

private:
  void refresh_date(time_point now);

  const platform& clock_;
  std::array<char, sizeof "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\n" - 1> date_line_{};
  time_point date_expires_ = time_point::min();
};

} // namespace troupe::http
