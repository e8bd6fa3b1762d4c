#include "support/checks.hpp"
#include <troupe/root/plan.hpp>
#include <troupe/sqlite/sqlite.hpp>
#include <troupe/troupe.hpp>

namespace troupe::test {
namespace {

struct picky_settings {
  required<std::string> greeting;
};
BOOST_DESCRIBE_STRUCT(picky_settings, (), (greeting))

catalog known() {
  const auto type = [](unit_type made) { return std::make_shared<unit_type>(std::move(made)); };
  return {{{"web", type(unit_type::of<service<>>())},
           {"job", type(unit_type::of<worker<>>())},
           {"picky", type(unit_type::of<worker<picky_settings>>())}},
          {{"sqlite", driver::of<sqlite>()}}};
}

std::string faults_in(const std::string& toml) {
  return thrown_by([&] { plan::read(config::text(toml), known()); });
}

TEST_SUITE_BEGIN("plan");

TEST_CASE("by default the loops follow the cores, and there is no management port") {
  const auto read = plan::read(config::text("[services.web]"), known());
  CHECK(read.runtime.threads == 0);
  CHECK_FALSE(read.node.listen);
}

TEST_CASE("a short timeout shortens the default notice, but not one that is given") {
  CHECK(plan::read(config::text("shutdown.timeout = '2s'"), known()).shutdown.notice == 400ms);
  CHECK_HAS(faults_in("[shutdown]\ntimeout = '2s'\nnotice = '2s'"),
            "config:3: shutdown.notice must be less than");
}

TEST_CASE("each fault has its line, its key and the nearest right spelling") {
  const std::pair<const char*, const char*> cases[] = {
      {"[service.web]", R"(config:1: service is not a known key; did you mean "services"?)"},
      {"[services.web]\nhtp = ':80'",
       R"(config:2: services.web.htp is not a known key; did you mean "http"?)"},
      {"[services.wep]",
       R"(defaults to "wep", but app.add<>() has added no such type; did you mean "web"?)"},
      {"[services.job]", "services.job.type is a troupe::worker"},
      {"[workers.web]\nhttp = ':80'", "workers.web.http is only for a service"},
      {"[workers.job]\ninstances = 0", "instances must be from 1 to 100000"},
      {"[workers.job]\nrestart = 'allways'", R"(did you mean "always"?)"},
      {"[workers.job]\nstart_timeout = 5", R"(write "5s" for seconds)"},
      {"[workers.job]\nneeds = ['jobs']",
       R"(config:2: workers.job.needs names "jobs", but no unit has that name; did you mean "job"?)"},
      {"[workers.job]\nneeds = ['web']\n[services.web]\nautostart = false",
       "which has autostart = false"},
      {"[workers.job]\nsettings.x = 1", "workers.job.settings.x is not a known key"},
      {"[workers.picky]", "workers.picky.settings.greeting is required"},
      {"[workers.web]\n[services.web]", "workers.web has the name of a service"},
      {"[services.web]\nhttp = '127.0.0.1:65536'", "a port up to 65535"},
      {"[services.web.http]\nlisten = ':0'\ntls = {certificate = 'none.pem', key = 'none.pem'}",
       "none.pem"},
      {"[components.db]", "components.db.url is required"},
      {"[components.db]\nurl = 'sqlit:x'", R"(did you mean "sqlite"?)"},
      {"[components.db]\nurl = 'sqlite:'", R"(components.db.url must be "sqlite:PATH")"},
      {"[components.db]\nurl = 'sqlite:x'\npassword_file = '/nonexistent'",
       "cannot read /nonexistent"},
      {"log.format = 'xml'", R"(log.format cannot be "xml")"},
      {"runtime.threads = -1", "runtime.threads must not be negative"},
  };
  for (const auto& [toml, expected] : cases)
    CHECK_HAS(faults_in(toml), expected);
}

TEST_CASE("a driver that is not in use is named, with the line to add") {
  CHECK_HAS(thrown_by([] { app{}.check(config::text("[components.db]\nurl = 'sqlite:x'")); }),
            "add app.use<troupe::sqlite>()");
}

TEST_CASE("a cycle of needs is printed") {
  CHECK(
      faults_in("[workers]\nin = {type = 'job', needs = ['a']}\na = {type = 'job', needs = ['b']}\n"
                "b = {type = 'job', needs = ['a']}") ==
      "config:4: workers.b.needs closes a cycle: a -> b -> a");
}

TEST_CASE("a chain of needs may be as long as the file allows") {
  std::string toml = "[workers]\nw0 = {type = 'job'}\n";
  for (int i = 50'000; i > 0; --i)
    toml += fmt::format("w{} = {{type = 'job', needs = ['w{}']}}\n", i, i - 1);
  CHECK(plan::read(config::text(toml), known()).units.size() == 50'001);
}

TEST_CASE("no fault repeats a password") {
  for (const auto* url : {"postgres://ada:hunter2@db", "ada@hunter2", "sqlite:x?hunter2"}) {
    const auto faults =
        faults_in(fmt::format("[components.db]\nurl = '{}'\npassword = ['hunter2']", url));
    CHECK_HAS(faults, "config:2: components.db.url");
    CHECK(!faults.contains("hunter2"));
  }
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
