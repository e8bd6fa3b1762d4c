#pragma once

#include "troupe/core/error.hpp"
#include "troupe/core/function.hpp"
#include "troupe/core/time.hpp"

// Asio 1.81 uses std::exchange without including it.
// clang-format off
#include <utility>
#include <boost/asio/awaitable.hpp>
// clang-format on

#include <optional>

namespace troupe {

/// The result of a coroutine. It is Asio's, so any Asio operation can be awaited in one.
template <class T = void>
using task = boost::asio::awaitable<T>;

template <class T>
inline constexpr bool is_task<task<T>> = true;

/// A coroutine that has yet to be called. Whoever runs it keeps it in place until it has ended, so
/// a lambda's captures stay valid.
using task_function = unique_function<task<>()>;

/// Calls a plain function or a coroutine, dropping any value. All that it is given must last.
template <class F, class... Args>
task<> call_as_task(F& f, const Args&... args) {
  if constexpr (is_task<std::invoke_result_t<F&, const Args&...>>)
    co_await f(args...);
  else
    f(args...);
  co_return;
}

/// Makes a `task_function` of a plain function or a coroutine, dropping any value.
template <class F>
task_function to_task_function(F f) {
  if constexpr (!std::is_invocable_v<F&>)
    static_assert(
        false, "a job, an interval or a closer takes no arguments; let it capture what it needs");
  else if constexpr (std::is_same_v<std::invoke_result_t<F&>, task<>>)
    return f;
  else
    return [f = std::move(f)]() mutable { return call_as_task(f); };
}

/// Waits on the caller's loop, in that loop's time. Throws `cancelled`.
task<> sleep(duration span);
task<> sleep_until(time_point when);

/// Whether the calling task has been cancelled, so that its next wait would throw.
task<bool> is_cancelled();

/// Runs `work` to its end even if the calling task is or gets cancelled. For cleanup.
task<> shield(task<> work);

template <class T>
task<T> shield(task<T> work) {
  std::optional<T> value;
  const auto store = [&]() -> task<> { value.emplace(co_await std::move(work)); };
  co_await shield(store());
  co_return std::move(value).value();
}

} // namespace troupe
