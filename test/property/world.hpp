#pragma once

#include <troupe/test/stage.hpp>

#include <deque>
#include <set>

namespace troupe::property {

using namespace std::chrono_literals;

inline constexpr duration shutdown_timeout = 1s;

/// One object of a unit, and what it has seen.
struct life {
  std::string unit;
  std::size_t instance;
  std::string loop;
  /// Such as "startup", "startup ended" and "closer 1", in order.
  std::vector<std::string> events = {};
  /// The size of the log at the first and at the last of them.
  std::size_t born;
  std::size_t last_seen = born;
  std::size_t closers = 0;
  std::size_t jobs = 0;
};

/// What the objects of one component have seen.
struct connections {
  std::size_t connects = 0;
  std::size_t disconnects = 0;
};

struct http_call {
  std::string unit;
  std::size_t id;
  test::pending<result<http::client_response>> reply;
};

struct rpc_call {
  std::size_t id;
  test::pending<result<std::size_t>> reply;
};

/// All that is on record of one run. It outlives the stage.
struct journal {
  /// In a calm run nothing is told to fail, so nothing may.
  bool is_calm = false;
  std::map<std::string, std::vector<std::string>> needs;
  /// For each unit, those that it needs or has held a provider for.
  std::map<std::string, std::set<std::string>> uses;
  std::deque<life> lives;
  std::map<std::string, connections> components;
  std::vector<http_call> requests;
  std::vector<rpc_call> calls;
  /// For each request and call, how often a handler has begun it.
  std::deque<int> handled;
  /// For each order to the app, how often its outcome was told.
  std::deque<int> told;
  std::optional<outcome> ended;
  /// What the players have found wrong themselves.
  std::vector<std::string> complaints;
  std::string config;
};

/// A stage on which random units and components do random things, all following from its seed.
struct world : journal {
  explicit world(std::uint64_t seed);

  /// Starts the app, disturbs it, and runs until it has stopped.
  void play();

  bool one_in(std::uint64_t count) { return stage.random(count) == 0; }
  /// Whether something goes wrong this time.
  bool misfortune() { return !is_calm && one_in(luck); }
  /// Few values, so that timers often come due together.
  duration short_time() { return pick<duration>({0ms, 0ms, 1ms, 10ms}); }
  duration any_time() { return pick<duration>({0ms, 1ms, 10ms, 100ms, 300ms, 400ms, 950ms, 2s}); }
  std::string any_unit() { return fmt::format("u{}", stage.random(unit_count)); }
  std::size_t new_id() { return handled.emplace_back(0), handled.size() - 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[stage.random(choices.size())];
  }

  test::stage stage;
  std::uint64_t luck = pick<std::uint64_t>({2, 5, 20});
  std::size_t unit_count = 1 + stage.random(6);
  std::size_t component_count = stage.random(4);
  bool has_discovery = one_in(4);

private:
  std::string unit_table(std::size_t number);
  std::string settings_table();
  void pass_time();
  void disturb();
  void cause_fault();
  void stop();
  app::completion order();
};

/// Adds the type "player", and the driver for "prop:".
void add_players(world& whole);

/// The guarantees that the run has broken, each as "NAME: DETAIL".
std::vector<std::string> broken_guarantees(const world& played);

} // namespace troupe::property
