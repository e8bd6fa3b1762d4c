#pragma once

#include "troupe/core/task.hpp"

#include <optional>
#include <stop_token>
#include <string>

namespace troupe {

using blocking_function = unique_function<void(std::stop_token)>;

/// Runs `work` on the platform's pool or, given a name, on a thread of its own, and rethrows what
/// it throws. Throws `overloaded` if the pool has too much waiting.
///
/// Cancelling the caller triggers the stop token, and drops the work if it has not begun. Work
/// that has begun is always awaited, so it may refer to the caller's variables.
task<> run_blocking(blocking_function work, std::optional<std::string> thread_name = std::nullopt);

/// The same, on whichever thread `start` hands its argument to. False, with the work dropped, if
/// that has not begun by `deadline`.
task<bool> run_blocking_by(unique_function<void(callback)> start, blocking_function work,
                           time_point deadline = never);

namespace detail {

template <class F>
decltype(auto) call_blocking(F& work, const std::stop_token& token) {
  if constexpr (std::is_invocable_v<F&, std::stop_token>)
    return work(token);
  else
    return work();
}

template <class F>
using blocking_result = std::decay_t<decltype(call_blocking(std::declval<F&>(), {}))>;

} // namespace detail

/// `run_blocking` on the pool, for work that may return a value and need not take the token.
template <class F>
task<detail::blocking_result<F>> offload(F work) {
  using returned = detail::blocking_result<F>;
  static_assert(!is_task<returned>, "offloaded work is a plain function; just await a coroutine");
  if constexpr (std::is_void_v<returned>) {
    co_await run_blocking(
        [&](const std::stop_token& token) { detail::call_blocking(work, token); });
  } else {
    std::optional<returned> value;
    co_await run_blocking(
        [&](const std::stop_token& token) { value.emplace(detail::call_blocking(work, token)); });
    co_return std::move(value).value();
  }
}

} // namespace troupe
