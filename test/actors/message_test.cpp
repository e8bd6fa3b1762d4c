#include "support/plain_actor.hpp"
#include "support/scripted_stage.hpp"

#include <caf/all.hpp>

namespace troupe::test {
namespace {

/// Adds, sleeps and fails on request. It is ready after `warm_up`.
script calculator(scripted_stage& stage, duration warm_up = {}) {
  return {.startup = [warm_up](env& env) { return env.sleep(warm_up); },
          .shutdown = [&stage](env&) -> task<> { co_return stage.note("shutdown"); },
          .messages =
              [&stage](env& env, mailbox& inbox) {
                inbox.on([](caf::add_atom, int a, int b) { return a + b; });
                inbox.on([](caf::div_atom, int a, int b) -> result<int> {
                  if (b == 0)
                    return invalid(40007, "division by zero");
                  return a / b;
                });
                inbox.on([&stage](caf::put_atom, const std::string& text) { stage.note(text); });
                inbox.on([](caf::tick_atom, duration span,
                            const std::string& text) -> task<std::string> {
                  co_await sleep(span);
                  co_return text;
                });
                inbox.on([](caf::get_atom) -> int { throw std::runtime_error{"a secret cause"}; });
                inbox.on([&env](caf::delete_atom) { env.fail("told to"); });
              }};
}

/// Asks the unit "calc" from another unit, and notes the reply or the error.
template <class Reply, class... Args>
void ask(scripted_stage& stage, duration timeout, Args... args) {
  stage.run([&stage, timeout, args...](env& env) -> task<> {
    try {
      stage.note(fmt::to_string(co_await env.ask<Reply>(env.actor_of("calc"), timeout, args...)));
    } catch (const error& failure) {
      stage.note(fmt::format("{} {}", failure.code(), failure.message()));
    }
  });
}

TEST_SUITE_BEGIN("messages");

TEST_CASE("an ask gets its reply or its error, intact") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  ask<int>(stage, 1s, caf::add_atom::value, 2, 3);
  ask<int>(stage, 1s, caf::div_atom::value, 6, 0);
  ask<int>(stage, 1s, caf::get_atom::value);
  ask<std::string>(stage, 1s, caf::add_atom::value, 2, 3);
  ask<int>(stage, 1s, "a secret text");
  CHECK(stage.steps == words{"5", "40007 division by zero", "50000 internal error",
                             "50000 the reply is not of the type that ask<>() names",
                             "50000 no handler for the message (@str)"});
  CHECK(stage.logged("a secret cause").size() == 1);
  CHECK(stage.logged("a secret text").empty());
}

TEST_CASE("an ask ends at its timeout, and its late reply is dropped") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  ask<std::string>(stage, 1s, caf::tick_atom::value, duration{2s}, std::string{"late"});
  ask<std::string>(stage, 3s, caf::tick_atom::value, duration{2s}, std::string{"in time"});
  stage.advance(1s - 1ms);
  CHECK(stage.steps.empty());
  stage.advance(5s);
  CHECK(stage.steps == words{"50400 the actor did not answer in time", "in time"});
  CHECK(stage.logged("failed").empty());
}

TEST_CASE("messages wait for ready, and past max_asks a request is refused at once") {
  scripted_stage stage;
  stage.add("calc", calculator(stage, 1s)).start("[workers.calc]\nmax_asks = 2");
  for (int i = 1; i <= 3; ++i)
    ask<int>(stage, 5s, caf::add_atom::value, i, 0);
  CHECK(stage.steps == words{"50390 overloaded: too many asks are waiting"});
  stage.advance(1s);
  ask<int>(stage, 5s, caf::add_atom::value, 4, 0);
  std::ranges::sort(stage.steps);
  CHECK(stage.steps == words{"1", "2", "4", "50390 overloaded: too many asks are waiting"});
}

TEST_CASE("messages that were sent before a stop are handled before the shutdown hook") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  ask<std::string>(stage, 5s, caf::tick_atom::value, duration{1s}, std::string{"slow reply"});
  for (int i = 0; i < 1000; ++i)
    caf::anon_send(stage.app.actor_of("calc"), caf::put_atom::value, "put");
  CHECK(stage.app.stop().status == exit_status::clean);
  CHECK(std::count(stage.steps.begin(), std::ranges::find(stage.steps, "shutdown"), "put") == 1000);
  CHECK(std::ranges::count(stage.steps, "shutdown") == 1);
  CHECK(std::ranges::count(stage.steps, "slow reply") == 1);
}

TEST_CASE("plain actors and units message each other, and a stray message ends neither") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  const auto calc = stage.app.actor_of("calc");
  const auto plain =
      spawn_plain(stage.system(), [calc](caf::event_based_actor* self) -> caf::behavior {
        self->send(calc, "stray");
        self->send(calc, caf::div_atom::value, 1, 0);
        self->send(calc, caf::make_error(caf::sec::runtime_error));
        return {[self, calc](int x) { return self->delegate(calc, caf::add_atom::value, x, x); }};
      });
  stage.run([&](env& env) -> task<> {
    stage.note(std::to_string(co_await env.ask<int>(plain, 1s, 21)));
  });
  CHECK(stage.steps == words{"42"});
  CHECK(stage.logged("failed").size() == 3);
  CHECK(stage.states("calc") == words{"pending", "ready"});
}

TEST_CASE("a unit's actor handle stays valid across restarts, even after a kill") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  const auto calc = stage.app.actor_of("calc");
  SUBCASE("it fails itself") {
    caf::anon_send(calc, caf::delete_atom::value);
  }
  SUBCASE("it is killed") {
    caf::anon_send_exit(calc, caf::exit_reason::kill);
  }
  caf::anon_send(calc, caf::put_atom::value, "kept");
  stage.advance(1s);
  CHECK(stage.states("calc") ==
        words{"pending", "ready", "error", "stopping", "stopped", "pending", "ready"});
  CHECK(stage.steps == words{"shutdown", "kept"});
  CHECK(stage.app.actor_of("calc") == calc);
}

TEST_CASE("an ask to a unit that has gone fails, and so does a message after the app has gone") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  const auto calc = stage.app.actor_of("calc");
  stage.app.uninstall("calc");
  stage.run([&](env& env) { return env.ask(calc, 1s, caf::get_atom::value); });
  CHECK(stage.logged("a job failed: the actor has ended").size() == 1);
  stage.app.stop();
  caf::anon_send(calc, caf::put_atom::value, "nobody");
  stage.advance(1s);
  CHECK(stage.steps == words{"shutdown"});
}

TEST_CASE("observers and subscribers get the history, then every transition in order") {
  scripted_stage stage;
  stage.add("calc", calculator(stage)).start("[workers.calc]");
  words by_callback;
  words by_actor;
  const auto text = [](const transition& t) { return fmt::format("{} {}", t.unit, name_of(t.to)); };
  stage.app.observe([&](const transition& t) { by_callback.push_back(text(t)); });
  spawn_plain(stage.system(), [&](caf::event_based_actor* self) -> caf::behavior {
    self->send(stage.app.monitor(), caf::subscribe_atom::value);
    return {[&](const transition& t) { by_actor.push_back(text(t)); }};
  });
  stage.advance(1s);
  stage.app.stop();
  CHECK(by_callback == words{"node pending", "node ready", "calc pending", "calc ready",
                             "calc stopping", "calc stopped", "node stopping", "node stopped"});
  CHECK(by_actor == by_callback);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
