#pragma once

#include "troupe/codec/base64.hpp"
#include "troupe/codec/encode.hpp"

#include <algorithm>

namespace troupe::json {

/// Appends JSON to a string, for `codec::encode`. Nothing else may use the string while it lives.
/// Bytes are written in base64, and a time as in RFC 3339.
class format {
public:
  explicit format(std::string& out) noexcept
      : out_(out), start_(out.size()), at_(out.data() + out.size()), end_(at_) {}
  format(const format&) = delete;
  format& operator=(const format&) = delete;
  ~format() { out_.erase(static_cast<std::size_t>(at_ - out_.data())); }

  void null() { put("null"); }
  void boolean(bool value) { value ? put("true") : put("false"); }

  /// Null for infinity and NaN.
  void number(std::int64_t value);
  void number(std::uint64_t value);
  void number(double value);
  void number(float value);

  /// Bytes that are not UTF-8 become U+FFFD.
  void text(std::string_view value);
  void bytes(std::string_view value) { text(codec::to_base64(value)); }
  void time(timestamp value) { text(format_time(value)); }
  void begin_list(std::size_t /*size*/) { put("["); }
  void end_list() { put("]"); }
  void begin_table(std::size_t /*size*/) { put("{"); }
  void end_table() { put("}"); }
  void separate() { put(","); }

  void key(std::string_view name) {
    text(name);
    put(":");
  }

  void member(std::string_view name) {
    put("\"");
    put(name);
    put("\":");
  }

private:
  void put(std::string_view piece) {
    make_room(piece.size());
    at_ = std::copy(piece.begin(), piece.end(), at_);
  }

  void make_room(std::size_t size) {
    if (static_cast<std::size_t>(end_ - at_) < size)
      grow(size);
  }

  void grow(std::size_t size);
  void escape(char c);
  template <class Number>
  void digits(Number value);

  std::string& out_;
  std::size_t start_;
  char* at_;
  char* end_;
};

/// Appends `value` as JSON, in the form that `decode` reads.
template <class T>
void write(std::string& out, const T& value) {
  format writer{out};
  codec::encode(writer, value);
}

template <class T>
std::string encode(const T& value) {
  std::string out;
  write(out, value);
  return out;
}

} // namespace troupe::json
