#pragma once

#include "troupe/codec/base64.hpp"
#include "troupe/codec/encode.hpp"

namespace troupe::json {

/// Appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
void write_text(std::string& out, std::string_view text);

/// Append a JSON number; null for infinity and NaN.
void write_number(std::string& out, std::int64_t value);
void write_number(std::string& out, std::uint64_t value);
void write_number(std::string& out, double value);
void write_number(std::string& out, float value);

/// JSON, for `codec::encode`. Bytes are written in base64, and a time as in RFC 3339.
struct format {
  void null() const { out += "null"; }
  void boolean(bool value) const { out += value ? "true" : "false"; }
  void number(auto value) const { write_number(out, value); }
  void text(std::string_view value) const { write_text(out, value); }
  void bytes(std::string_view value) const { text(codec::to_base64(value)); }
  void time(timestamp value) const { text(format_time(value)); }
  void begin_list(std::size_t /*size*/) const { out += '['; }
  void end_list() const { out += ']'; }
  void begin_table(std::size_t /*size*/) const { out += '{'; }
  void end_table() const { out += '}'; }
  void separate() const { out += ','; }

  void key(std::string_view name) const {
    text(name);
    out += ':';
  }

  void member(std::string_view name) const {
    out += '"';
    out += name;
    out += "\":";
  }

  std::string& out;
};

/// Appends `value` as JSON, in the form that `decode` reads.
template <class T>
void write(std::string& out, const T& value) {
  codec::encode(format{out}, value);
}

template <class T>
std::string encode(const T& value) {
  std::string out;
  write(out, value);
  return out;
}

} // namespace troupe::json
