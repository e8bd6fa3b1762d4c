#include "support/scripted_stage.hpp"
#include <troupe/config/toml.hpp>

#include <caf/send.hpp>

namespace troupe::test {
namespace {

struct dial {
  int level = 0;
  duration warm_up{};
  duration adjust{};
};
BOOST_DESCRIBE_STRUCT(dial, (), (level, warm_up, adjust))

class tuned : public worker<dial> {
public:
  explicit tuned(scripted_stage* owner) : stage_(*owner) {}

  static void validate(const dial& proposed) {
    if (proposed.level > 10)
      throw invalid("the level goes to 10");
  }

  task<> startup(troupe::env& env) override {
    note("starts at", first_->level);
    return env.sleep(first_->warm_up);
  }

  task<> reconfigure(const dial& fresh) override {
    CHECK(settings()->level == fresh.level);
    co_await sleep(fresh.adjust);
    note(fmt::format("went from {} to", first_->level), fresh.level);
  }

private:
  void note(std::string_view what, int level) {
    stage_.note(fmt::format("{} {} {}", env().name(), what, level));
  }

  scripted_stage& stage_;
  std::shared_ptr<const dial> first_ = settings();
};

class untyped : public worker<toml::table> {
public:
  explicit untyped(scripted_stage* owner) : stage_(*owner) {}

  task<> reconfigure(const toml::table& fresh) override {
    co_return stage_.note(
        fmt::format("{} {}", fresh["a"]["b"][1].value_or(0.0), fresh["c"].value_or("")));
  }

private:
  scripted_stage& stage_;
};

struct dial_stage : scripted_stage {
  explicit dial_stage(const std::string& a, const std::string& more = "") {
    app.add<tuned>("tuned", this).add<untyped>("untyped", this);
    start(toml(a, "", more));
    steps.clear();
  }

  static std::string toml(const std::string& a, const std::string& b,
                          const std::string& more = "") {
    return fmt::format("{2}\nworkers.a = {{type = 'tuned', settings = {{{0}}}}}\nworkers.b = "
                       "{{type = 'tuned', settings = {{{1}}}}}",
                       a, b, more);
  }

  std::string reload(const std::string& text) {
    return thrown_by([&] { app.reload(config::text(text).set("runtime.threads=2")); });
  }
};

TEST_SUITE_BEGIN("reload");

TEST_CASE("only a unit whose settings have changed is reconfigured, and its old snapshot stays") {
  dial_stage stage{"level = 1, adjust = '0s'"};
  CHECK(stage.reload(stage.toml("adjust = '0s', level = 1", "")) == "nothing");
  CHECK(stage.steps.empty());
  stage.reload(stage.toml("level = 2", ""));
  CHECK(stage.steps == words{"a went from 1 to 2"});
  CHECK(stage.states("a") == words{"pending", "ready"});
}

TEST_CASE("if one unit refuses its settings none gets any, and the status says why until that is "
          "mended") {
  dial_stage stage{""};
  CHECK(stage.reload(stage.toml("level = 2", "level = 11")) ==
        "config:3: workers.b.settings are refused: the level goes to 10");
  CHECK_HAS(stage.reload(stage.toml("level = 2", "level = 'x'")), "must be a whole number");
  CHECK(stage.reload("") == "config is empty");
  CHECK_HAS(stage.reload("workers.a = {type = 'tuned', settings.level = 2}"),
            "has lost the table of b");
  CHECK(stage.steps.empty());
  CHECK_HAS(stage.status("node").error.value(), "keeping the old settings: the config has lost");
  CHECK_FALSE(stage.app.unready());
  stage.app.uninstall("b");
  stage.advance(1s);
  CHECK(stage.steps == words{"a went from 0 to 2"});
  CHECK_FALSE(stage.status("node").error);
  CHECK_HAS(thrown_by([&] { stage.app.check(config::text(stage.toml("level = 11", ""))); }),
            "the level goes to 10");
}

TEST_CASE(
    "a restarted or a later installed unit gets the current settings, unless it brings its own") {
  dial_stage stage{"level = 1"};
  stage.app.uninstall("b");
  stage.reload(stage.toml("level = 2", "level = 3"));
  caf::anon_send_exit(stage.app.actor_of("a"), caf::exit_reason::kill);
  stage.advance(1s);
  stage.app.install("b");
  stage.app.uninstall("a");
  stage.app.install("a", config::text("type = 'tuned'"));
  stage.reload(stage.toml("level = 4", "level = 5"));
  CHECK(stage.steps == words{"a went from 1 to 2", "a starts at 2", "b starts at 3",
                             "a starts at 0", "b went from 3 to 5"});
}

TEST_CASE("reconfigure waits for ready, never overlaps itself, and is awaited by a stop") {
  dial_stage stage{"warm_up = '1s'"};
  stage.reload(stage.toml("level = 1, adjust = '1s'", ""));
  stage.advance(1500ms);
  stage.reload(stage.toml("level = 2", ""));
  stage.reload(stage.toml("level = 3, adjust = '1s'", ""));
  stage.advance(500ms);
  CHECK(stage.steps == words{"a went from 0 to 1"});
  stage.app.stop();
  CHECK(stage.steps == words{"a went from 0 to 1", "a went from 0 to 3"});
}

TEST_CASE("of the rest only log.level applies, and one warning names what needs a restart") {
  dial_stage stage{"", "components.db.url = 'fake:a'"};
  const auto more = "log.level = 'WARN'\ncomponents.db.url = 'fake:b'\nshutdown.timeout = "
                    "'9s'\nworkers.c.type = 'tuned'";
  stage.reload(stage.toml("level = 1", "", more));
  stage.reload(stage.toml("level = 2", "", more));
  CHECK(stage.logged("restart") ==
        words{"not applied until a restart: components.db.url, workers.c, shutdown.timeout"});
  CHECK(stage.logged("reloaded").empty());
  CHECK(stage.steps == words{"a went from 0 to 1", "a went from 0 to 2"});
}

TEST_CASE("a unit can take its settings as a TOML table") {
  dial_stage stage{"", "workers.untyped = {}"};
  stage.reload(stage.toml("", "", "workers.untyped.settings = {a.b = [1, 2.5], c = 'é'}"));
  CHECK(stage.steps == words{"2.5 é"});
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
