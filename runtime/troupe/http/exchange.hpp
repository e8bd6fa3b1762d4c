#pragma once

#include "troupe/http/observer.hpp"
#include "troupe/http/request_parser.hpp"

namespace troupe::http {

/// All that a connection needs only while bytes are under way. Idle connections have none.
struct exchange {
  explicit exchange(const limits& bounds) : parser(bounds, current) {}

  /// Whether it has grown too large to be kept for another connection.
  bool is_bloated() const noexcept {
    return in.capacity() + out.capacity() + parser.capacity() > net::buffer::large;
  }

  net::buffer in;
  net::buffer out;
  request current;
  observation seen;
  request_parser parser;
};

} // namespace troupe::http
