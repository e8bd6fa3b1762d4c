#pragma once

#include "troupe/core/task.hpp"

#include <google/protobuf/message.h>

namespace troupe {

namespace grpc_driver {

using message = google::protobuf::Message;

/// Either end of a call, as messages. One read and one write may be under way at a time.
class duplex {
public:
  virtual ~duplex() = default;

  /// False at the end.
  virtual task<bool> read(message& into) = 0;

  /// It has copied `sent` when it returns, and the task ends when there is room for the next.
  virtual task<> write(const message& sent) = 0;
};

} // namespace grpc_driver

/// The messages that come on a stream.
template <class Message>
class grpc_reader {
public:
  explicit grpc_reader(grpc_driver::duplex& call) noexcept : call_(&call) {}

  /// Empty after the last.
  task<std::optional<Message>> read() const { return next(*call_); }

private:
  static task<std::optional<Message>> next(grpc_driver::duplex& call) {
    Message made;
    co_return co_await call.read(made) ? std::optional{std::move(made)} : std::nullopt;
  }

  grpc_driver::duplex* call_;
};

/// The messages that go on a stream. Await each before the next.
template <class Message>
class grpc_writer {
public:
  explicit grpc_writer(grpc_driver::duplex& call) noexcept : call_(&call) {}

  task<> write(const Message& sent) const { return call_->write(sent); }

private:
  grpc_driver::duplex* call_;
};

} // namespace troupe
