#pragma once

#include "troupe/codec/decode.hpp"
#include "troupe/core/text.hpp"

/// What etcd's JSON gateway says. It leaves out whatever is zero, false or empty.
namespace troupe::etcd_driver {

/// It comes as text.
struct number {
  std::int64_t value = 0;

  void read(const codec::reader& in) {
    const auto parsed =
        in.is_text() ? parse_number<std::int64_t>(*in.text()) : in.integer(INT64_MIN, INT64_MAX);
    value = parsed.value_or(0);
  }
};

struct reply_header {
  number revision;
};
BOOST_DESCRIBE_STRUCT(reply_header, (), (revision))

struct key_value {
  blob key;
  blob value;
  number create_revision;
  number mod_revision;
  number lease;
};
BOOST_DESCRIBE_STRUCT(key_value, (), (key, value, create_revision, mod_revision, lease))

struct event {
  std::string type = "PUT";
  key_value kv;
};
BOOST_DESCRIBE_STRUCT(event, (), (type, kv))

/// The fields of every reply that we read.
struct reply {
  reply_header header;
  std::vector<key_value> kvs;
  number count;
  number deleted;
  number ID;
  number TTL;
  std::string token;
  bool canceled = false;
  std::string cancel_reason;
  std::vector<event> events;
};
BOOST_DESCRIBE_STRUCT(reply, (),
                      (header, kvs, count, deleted, ID, TTL, token, canceled, cancel_reason,
                       events))

/// One line of a stream, which has no result if it is an error.
struct stream_line {
  std::optional<reply> result;
};
BOOST_DESCRIBE_STRUCT(stream_line, (), (result))

} // namespace troupe::etcd_driver
