#pragma once

#include "support/checks.hpp"
#include <troupe/core/task_group.hpp>
#include <troupe/troupe.hpp>

namespace troupe::test {

/// Puts the cases that follow in the suite that needs real servers, which test/run.py starts.
#define SERVER_SUITE_BEGIN TEST_SUITE_BEGIN("servers" * doctest::skip(!has_servers()))

bool has_servers();

/// The URL of the test server for "postgres", "mysql", "redis", "memcache" or "kafka".
std::string server_url(std::string_view name);

/// Runs `work` in a real app, in real time, with the component "it" made from `table`. It runs in
/// `instances` units at once, on two loops.
void run_live(const std::string& table, const std::function<task<>(env&)>& work, int instances = 1);

template <class Component>
void with_component(const std::string& url, const std::function<task<>(Component&)>& work,
                    const std::string& further_keys = "", int instances = 1) {
  run_live(
      fmt::format("url = '{}'\n{}", url, further_keys),
      [&](env& env) -> task<> { co_await work(*co_await env.require<Component>("it")); },
      instances);
}

/// Runs `work(i)` for each `i` below `count`, all at once. Throws the first failure.
task<> at_once(int count, std::function<task<>(int)> work);

/// Cancels `work` after `span`, and waits for it. Returns whether that made it throw.
task<bool> cancel_after(duration span, task_function work);

/// What `failure` is, such as "constraint: TEXT" or "50392: TEXT".
std::string describe(const std::exception_ptr& failure);

template <class T>
task<std::string> failure_of(task<T> work) {
  try {
    co_await std::move(work);
    co_return "nothing";
  } catch (...) {
    co_return describe(std::current_exception());
  }
}

/// Waits until `holds` gives true, and fails the test after 20 s.
task<> eventually(std::function<task<bool>()> holds);

} // namespace troupe::test
