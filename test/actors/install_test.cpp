#include "support/raw_client.hpp"

#include <caf/send.hpp>

namespace troupe::test {
namespace {

const script web{
    .routes = [](env& env, http::router& http) { http.get("/", [&env] { return env.name(); }); }};

TEST_SUITE_BEGIN("install");

TEST_CASE("an app with no units is ready, and takes and drops them at run time") {
  scripted_stage stage;
  stage.add("web", web).start("");
  CHECK_FALSE(stage.app.unready());
  stage.app.install("second", config::json(R"({"type": "web", "http": "127.0.0.1:0"})"));
  const auto address = stage.app.address_of("second");
  CHECK_HAS(raw_client(stage, address).get("/").take(), "\r\n\r\nsecond");
  stage.app.uninstall("second");
  CHECK(stage.states("second") == words{"pending", "ready", "stopping", "stopped"});
  CHECK(stage.app.units().size() == 1);
  CHECK(thrown_by([&] { raw_client{stage, address}; }) == "Connection refused");
  CHECK_FALSE(stage.app.unready());
}

TEST_CASE(
    "install gives its caller the error, and the failed unit stays listed until it is replaced") {
  scripted_stage stage;
  stage.add("web", web).start("[services.web]\nhttp = '127.0.0.1:0'");
  const auto taken = stage.app.address_of("web").text();
  CHECK(thrown_by([&] {
          stage.app.install("twin", config::text("type = 'web'").set("http=" + taken));
        }) == fmt::format("twin cannot start: cannot listen on {}: Address already in use", taken));
  CHECK(stage.states("twin") == words{"pending", "error", "stopping", "stopped"});
  CHECK_HAS(stage.app.unready().value(), "twin has failed");
  SUBCASE("by an install") {
    stage.app.install("twin", config::text("type = 'web'"));
  }
  SUBCASE("by an uninstall") {
    stage.app.uninstall("twin");
  }
  CHECK_FALSE(stage.app.unready());
  CHECK(stage.app.stop().status == exit_status::clean);
}

TEST_CASE("installs and uninstalls that make no sense are refused, naming the cause") {
  scripted_stage stage;
  stage.add("w").start("[workers.base]\ntype = 'w'\n[workers.w]\nneeds = ['base']");
  const auto install = [&](const char* name, const char* table) {
    return thrown_by([&] { stage.app.install(name, config::text(table)); });
  };
  CHECK(install("w", "") == R"(a unit named "w" is installed already)");
  CHECK(install("x", "type = 'w'\nneeds = ['y']") ==
        R"(x needs "y", but no unit of that name is installed)");
  CHECK_HAS(install("x", "type = 'w'\ninstance = 2"), R"(did you mean "instances"?)");
  CHECK_HAS(install("a/b", "type = 'w'"), "a name with a slash");
  CHECK_HAS(install("node", "type = 'w'"), "the name of the node");
  CHECK(thrown_by([&] { stage.app.uninstall("base"); }) ==
        "base is needed by w, which must be uninstalled first");
  CHECK(thrown_by([&] { stage.app.uninstall("x"); }) == R"(no unit named "x" is installed)");
  CHECK(thrown_by([&] { stage.app.install("x"); }) == R"(the config has no unit named "x")");
  stage.app.uninstall("w");
  stage.app.uninstall("base");
}

TEST_CASE("an install cannot close a cycle through a unit that has failed") {
  scripted_stage stage;
  stage.add("w").start(
      "[workers.base]\ntype = 'w'\nrestart = 'never'\n[workers.w]\nneeds = ['base']");
  caf::anon_send_exit(stage.app.actor_of("base"), caf::exit_reason::kill);
  stage.advance(1s);
  CHECK_HAS(
      thrown_by([&] { stage.app.install("base", config::text("type = 'w'\nneeds = ['w']")); }),
      "close a cycle");
  stage.app.install("base");
}

TEST_CASE("an install or an uninstall on a loop that is stuck ends with an error that names it") {
  scripted_stage stage;
  stage.add("w").start("shutdown.timeout = '6s'\n[workers]\nw = {}\nother = {type = 'w'}");
  stage.clock->freeze("loop-0");
  CHECK(thrown_by([&] {
          stage.app.install("new", config::text("type = 'w'\nstart_timeout = '3s'"));
        }) == "new cannot start: it has not started in time: stuck on loop-0");
  CHECK(thrown_by([&] { stage.app.uninstall("w"); }) ==
        "w is still installed: it has not stopped in time: stuck on loop-0");
  CHECK(stage.elapsed() == 12s);
  CHECK(stage.status("new").state == state::error);
  CHECK_FALSE(stage.logged("w (stopping)").empty());
}

TEST_CASE("a unit with autostart = false starts only when it is installed") {
  scripted_stage stage;
  stage.add("w").start("[workers.w]\nautostart = false");
  CHECK(stage.states("w").empty());
  stage.app.install("w");
  CHECK(stage.states("w") == words{"pending", "ready"});
}

TEST_CASE("an uninstall or a stop answers an install that is still starting") {
  scripted_stage stage;
  stage.add("slow", {.startup = [](env& env) { return env.sleep(1h); }}).start("");
  for (const auto* name : {"a", "b"})
    stage.app.request_install(name, config::text("type = 'slow'"), [&](const result<>& outcome) {
      stage.note(outcome.error().message());
    });
  stage.app.uninstall("a");
  stage.app.stop("bye");
  CHECK(stage.steps ==
        words{"a cannot start: it was uninstalled", "b cannot start: the app is stopping: bye"});
}

TEST_CASE("a unit may use the request_ forms, and is told why it cannot wait") {
  scripted_stage stage;
  stage.add("w").start("");
  stage.run([&](env&) -> task<> {
    stage.note(thrown_by([&] { stage.app.stop(); }));
    stage.app.request_install("w", config{},
                              [&](const result<>&) { stage.app.request_stop("from inside"); });
    co_return;
  });
  CHECK_HAS(stage.steps.at(0), "use the request_ form");
  CHECK(stage.app.wait().reason == "from inside");
}

TEST_CASE("a unit that is uninstalled while it waits for another does not start with it") {
  scripted_stage stage;
  stage.add("slow", {.startup = [](env& env) { return env.sleep(2s); }}).add("w").start("");
  stage.app.request_install("slow", config{}, [](const result<>&) {});
  stage.app.request_install("w", config::text("needs = ['slow']"), [](const result<>&) {});
  stage.app.uninstall("w");
  stage.advance(3s);
  CHECK(stage.states("slow") == words{"pending", "ready"});
  CHECK(std::ranges::count(stage.states("w"), "ready") == 0);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
