#pragma once

#include "troupe/core/loop.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/net/shedder.hpp"

#include <algorithm>

namespace troupe::net {

/// What one server's connections hold, and whether it is short of memory or descriptors. While it
/// is, a client that keeps it waiting gets only `patience`. It belongs to one loop.
class pressure {
public:
  static constexpr duration patience = std::chrono::seconds{1};
  /// All the time that a surplus connection has to be refused in.
  static constexpr duration surplus_time = std::chrono::milliseconds{200};

  /// One connection's part of the buffers.
  class share {
  public:
    explicit share(pressure& whole) noexcept : whole_(whole) {}
    share(const share&) = delete;
    share& operator=(const share&) = delete;
    ~share() { set(0, 0); }

    /// No connection counts for more than a sixteenth, so one large message refuses no other.
    void set(std::size_t input, std::size_t output) noexcept {
      input = std::min(input, whole_.limit_ / 16);
      output = std::min(output, whole_.limit_ / 16);
      whole_.input_ += input - std::exchange(input_, input);
      whole_.output_ += output - std::exchange(output_, output);
      if (whole_.input_is_full() || whole_.output_is_full())
        whole_.press(whole_.memory_until_);
    }

  private:
    pressure& whole_;
    std::size_t input_ = 0;
    std::size_t output_ = 0;
  };

  /// `max_buffered` applies to input and to output, and `max_wait` to the `shedder`. `on_pressed`
  /// is called soon after a shortage has begun, for the connections to review their deadlines.
  pressure(loop& home, std::size_t max_buffered, duration max_wait, callback on_pressed)
      : home_(home), limit_(max_buffered), shedder_(max_wait),
        review_(home, std::move(on_pressed)) {}

  void note_surplus() { press(descriptors_until_); }

  bool input_is_full() const noexcept { return input_ > limit_; }
  bool output_is_full() const noexcept { return output_ > limit_; }

  /// Why the request that has just been read is refused; null if it is not.
  const char* refusal(bool is_surplus, const shedder::queue& from, time_point now) {
    if (is_surplus)
      return "overloaded: too many connections are open";
    if (output_is_full())
      return "overloaded: too many replies are unread";
    return shedder_.refuses(from, now) ? "overloaded: requests arrive faster than they are served"
                                       : nullptr;
  }

  /// What a connection gets in place of `usual`: one with nothing under way, and one that is in
  /// mid-message and does not move.
  duration for_idle(duration usual, time_point now) const noexcept {
    return now < descriptors_until_ ? std::min(usual, patience) : usual;
  }
  duration for_stalled(duration usual, time_point now) const noexcept {
    return now < memory_until_ ? std::min(usual, patience) : for_idle(usual, now);
  }

private:
  void press(time_point& until) {
    const auto now = home_.now();
    if (std::exchange(until, now + 2 * patience) <= now)
      review_.set(now);
  }

  loop& home_;
  std::size_t limit_;
  shedder shedder_;
  std::size_t input_ = 0;
  std::size_t output_ = 0;
  time_point memory_until_;
  time_point descriptors_until_;
  timer review_;
};

} // namespace troupe::net
