#pragma once

#include "troupe/core/time.hpp"
#include "troupe/core/trace_context.hpp"

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace troupe {

/// Names one request in logs and in its reply.
class request_id {
public:
  static constexpr std::size_t max_size = 63;

  std::string_view text() const noexcept { return {text_.data(), size_}; }

  /// Takes a caller's id, unless it is empty, too long or has other characters than letters,
  /// digits and `-_.:=+/`.
  bool adopt(std::string_view offered) noexcept;

  /// Sixteen hexadecimal digits.
  void generate(std::uint64_t random) noexcept;

private:
  std::array<char, max_size> text_{};
  std::uint8_t size_ = 0;
};

/// What follows a request through every `co_await`.
struct request_context {
  request_id id;
  time_point deadline = never;
  trace_context trace;

  /// That of the running code; an empty one outside a request.
  static const request_context& current() noexcept;

  /// The same, to be changed; null if the running code has no context of its own.
  static request_context* writable() noexcept { return current_; }

  /// What background work inherits from the running code: everything but the deadline.
  static request_context inherited() noexcept;

  /// Makes a context the current one for as long as it lives.
  class entered {
  public:
    explicit entered(request_context& context) noexcept
        : outer_(std::exchange(current_, &context)) {}
    entered(const entered&) = delete;
    entered& operator=(const entered&) = delete;
    ~entered() { current_ = outer_; }

  private:
    request_context* outer_;
  };

private:
  static inline thread_local request_context* current_ = nullptr;
};

} // namespace troupe
