#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/grpc/conversions.hpp"

namespace troupe::grpc_driver {

/// Makes tasks of the reads and writes of a server's or a client's reactor. gRPC's threads only
/// post to the loop, and all else belongs to that.
template <class Reactor>
class pump : public Reactor {
protected:
  /// One direction.
  struct lane {
    ::grpc::ByteBuffer bytes;
    bool is_busy = false;
    bool has_ended = false;
  };

  explicit pump(std::shared_ptr<loop> home) : home(std::move(home)) {}

  /// False at the end. After a cancellation, the next call takes over the read that is under way.
  task<bool> receive(message& into) {
    if (!std::exchange(is_reading_, true) && !in.has_ended) {
      in.is_busy = true;
      this->StartRead(&in.bytes);
    }
    co_await changed.until([this] { return !in.is_busy; });
    is_reading_ = false;
    if (!in.has_ended)
      parse(in.bytes, into);
    co_return !in.has_ended;
  }

  /// False if the other end is gone.
  task<bool> transmit(::grpc::ByteBuffer bytes) {
    const auto is_free = [this] { return !out.is_busy; };
    co_await changed.until(is_free);
    if (!out.has_ended) {
      out.is_busy = true;
      out.bytes.Swap(&bytes);
      this->StartWrite(&out.bytes);
    }
    co_await changed.until(is_free);
    co_return !out.has_ended;
  }

  /// What is posted before `OnDone` posts the release runs while the object lives.
  void OnReadDone(bool ok) final { report(in, ok); }
  void OnWriteDone(bool ok) final { report(out, ok); }

  const std::shared_ptr<loop> home;
  condition changed;
  lane in;
  lane out;

private:
  void report(lane& which, bool ok) {
    home->post([this, &which, ok] {
      which.is_busy = false;
      which.has_ended |= !ok;
      changed.notify();
    });
  }

  bool is_reading_ = false;
};

} // namespace troupe::grpc_driver
