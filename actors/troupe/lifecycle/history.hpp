#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/lifecycle/transition.hpp"

#include <deque>
#include <variant>

namespace troupe {

/// An instance has come to a step of its stop.
struct stop_step {
  wall_time time;
  std::string unit;
  std::size_t instance = 0;
  std::string step;
};
BOOST_DESCRIBE_STRUCT(stop_step, (), (time, unit, instance, step))

/// The latest events, numbered in order. Readers keep only a number, so one that is slow costs no
/// memory. The monitor writes it, and it belongs to the control loop.
class history {
public:
  using event = std::variant<transition, stop_step>;

  static constexpr std::size_t capacity = 10'000;

  /// Numbers begin at the time in microseconds, so those of an earlier process are all lower.
  explicit history(wall_time now)
      : origin_(1 +
                static_cast<std::uint64_t>(now.time_since_epoch() / std::chrono::microseconds{1})) {
  }

  void add(event happened) {
    if (const auto* move = std::get_if<transition>(&happened))
      is_ending_ |= move->kind == unit_kind::node && move->to == state::stopping;
    events_.push_back(std::move(happened));
    if (events_.size() > capacity) {
      events_.pop_front();
      ++first_;
    }
    changed.notify();
  }

  bool has_given_out(std::uint64_t number) const noexcept {
    return number >= origin_ && number < end();
  }
  std::uint64_t first() const noexcept { return first_; }
  std::uint64_t end() const noexcept { return first_ + events_.size(); }
  const event& operator[](std::uint64_t number) const { return events_.at(number - first_); }

  /// Whether the node has begun to stop, which it does last.
  bool is_ending() const noexcept { return is_ending_; }

  condition changed;

private:
  std::deque<event> events_;
  std::uint64_t origin_;
  std::uint64_t first_ = origin_;
  bool is_ending_ = false;
};

} // namespace troupe
