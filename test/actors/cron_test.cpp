#include "support/scratch_folder.hpp"
#include "support/scripted_stage.hpp"
#include <troupe/sqlite/sqlite.hpp>

namespace troupe::test {
namespace {

/// A stage whose unit "clerk" notes the minute of each slot that it wins in `file`.
struct claiming_stage : scripted_stage {
  explicit claiming_stage(const std::filesystem::path& file, duration starts_at = {}) {
    app.use<sqlite>();
    add("clerk", {.startup = [this](env& env) -> task<> {
          db = co_await env.require<sql>("db");
          env.cron("report", "* * * * *", once_across(db), [this](cron_slot slot) {
            note(std::to_string(slot.time_since_epoch() / 1min));
          });
        }});
    advance(starts_at);
    start(
        fmt::format("components.db.url = 'sqlite:{}'\nworkers.clerk.instances = 2", file.string()));
  }

  handle<sql> db;
};

TEST_SUITE_BEGIN("cron");

TEST_CASE("cron: a job runs at its slots, in one instance, and only while the unit is ready") {
  scripted_stage stage;
  stage.add("clerk", on_start([&](env& env) {
              env.cron("report", {"30 2 * * *", "Asia/Tokyo"}, once_per_process,
                       [&] { stage.note("ran"); });
            }));
  stage.start("workers.clerk.instances = 3");
  stage.advance(17h + 30min - 1ms);
  CHECK(stage.steps.empty());
  stage.advance(1ms);
  CHECK(stage.steps == words{"ran"});
  stage.request_stop();
  stage.advance(48h);
  CHECK(stage.steps == words{"ran"});
}

TEST_CASE(
    "cron: a slot that comes during the last run is missed and logged, and a stop awaits the run") {
  scripted_stage stage;
  stage.add("clerk", on_start([&](env& env) {
              env.cron("slow", "* * * * *", once_per_process, [&]() -> task<> {
                co_await sleep(70s);
                stage.note("ended");
              });
              env.cron("broken", "@hourly", once_per_process,
                       [] { throw std::runtime_error{"no ink"}; });
            }));
  stage.start("[workers.clerk]");
  stage.advance(4min + 5s);
  CHECK(stage.logged("slow has missed 1 slot(s): its last run has not ended").size() == 2);
  stage.advance(56min);
  CHECK(stage.logged("no ink").size() == 1);
  stage.steps.clear();
  stage.request_stop();
  stage.advance(1min);
  CHECK(stage.steps == words{"ended"});
  CHECK(stage.ended.value().status == exit_status::clean);
}

TEST_CASE("cron: across processes each slot runs once, and those that nobody claimed are logged") {
  const scratch_folder folder;
  const auto file = folder.path() / "claims.db";
  {
    claiming_stage first{file};
    claiming_stage second{file};
    first.advance(1min);
    second.advance(2min);
    first.advance(2min);
    CHECK(first.steps == words{"1", "3"});
    CHECK(second.steps == words{"2"});
  }
  claiming_stage later{file, 10min};
  later.advance(2min);
  CHECK(later.steps == words{"11", "12"});
  CHECK(later.logged("missed") ==
        words{"the cron job report has missed 7 slot(s): no process claimed it"});
}

TEST_CASE("cron: a slot that cannot be claimed is not run") {
  const scratch_folder folder;
  claiming_stage stage{folder.path() / "claims.db"};
  stage.run(
      [&](env&) -> task<> { co_await stage.db->execute("CREATE TABLE troupe_cron (other INT)"); });
  stage.advance(1min + 50s);
  CHECK(stage.steps.empty());
  CHECK(stage.logged("its slot cannot be claimed: no such column").size() == 1);
  CHECK_HAS(thrown_by([] { once_across(handle<sql>{}); }), "handle is empty");
}

TEST_CASE("cron: a schedule that cannot work says why") {
  const auto refusal = [](const char* fields, const char* zone = "UTC") {
    return thrown_by([&] { cron_schedule{fields, zone}; });
  };
  CHECK(refusal(" 0\t9  * JAN-Mar mon-SUN\r\n", " utc ") == "nothing");
  CHECK_HAS(refusal("* * * * * *"), "five fields");
  CHECK_HAS(refusal("60 * * * *"), "\"60\" for its minute");
  CHECK_HAS(refusal("* 22-2 * * *"), "for its hour");
  CHECK_HAS(refusal("*/0 * * * *"), "for its minute");
  CHECK_HAS(refusal("*/90 * * * *"), "for its minute");
  CHECK_HAS(refusal("1, * * * *"), "for its minute");
  CHECK_HAS(refusal("0 0 30 2 *"), "no such month has");
  CHECK_HAS(refusal("@daily", "Europe/Berln"), "\"Europe/Berln\" is unknown");
  CHECK_HAS(refusal("@daily", "/etc/localtime"), "is unknown");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
