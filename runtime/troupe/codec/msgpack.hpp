#pragma once

#include "troupe/codec/encode.hpp"
#include "troupe/codec/reader.hpp"

namespace troupe::msgpack {

/// MessagePack, for `codec::encode`. A struct is a map by its members' names, as in Go.
struct format {
  void null() const;
  void boolean(bool value) const;
  void number(std::int64_t value) const;
  void number(std::uint64_t value) const;
  void number(double value) const;
  void number(float value) const;
  void text(std::string_view value) const;
  void bytes(std::string_view value) const;
  void time(timestamp value) const;
  void begin_list(std::size_t size) const;
  void end_list() const {}
  void begin_table(std::size_t size) const;
  void end_table() const {}
  void separate() const {}
  void key(std::string_view name) const { text(name); }
  void member(std::string_view name) const { text(name); }

  std::string& out;
};

/// Parses `bytes` and has `decode` read the value. Throws `invalid`, naming the fields at fault.
void read(std::string_view bytes, const unique_function<void(const codec::reader&)>& decode);

} // namespace troupe::msgpack
