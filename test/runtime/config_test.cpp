#include "support/checks.hpp"
#include "support/scratch_folder.hpp"
#include <troupe/codec/decode.hpp>
#include <troupe/config/document.hpp>
#include <troupe/net/server_url.hpp>

#include <map>

namespace troupe::test {
namespace {

enum class mode : std::uint8_t { fast, safe };
BOOST_DESCRIBE_ENUM(mode, fast, safe)

struct backend {
  required<std::string> host;
  std::uint16_t port = 80;
};
BOOST_DESCRIBE_STRUCT(backend, (), (host, port))

struct settings {
  std::string name;
  bool verbose = false;
  test::mode mode = mode::fast;
  std::optional<duration> wait;
  byte_size buffer;
  std::filesystem::path file;
  std::vector<backend> backends;
  std::map<std::string, std::vector<int>> groups;
};
BOOST_DESCRIBE_STRUCT(settings, (), (name, verbose, mode, wait, buffer, file, backends, groups))

settings read(const config& source) {
  const document parsed{source};
  settings made;
  codec::decode(parsed.root(), made);
  parsed.throw_faults();
  return made;
}

std::string faults_in(const config& source) {
  return thrown_by([&] { read(source); });
}

TEST_SUITE_BEGIN("config");

TEST_CASE("a file is read as it was saved, and its paths are relative to it") {
  const scratch_folder folder;
  const auto file = folder.write(
      "día/a.toml",
      "\xef\xbb\xbfname = 'é'\r\nmode = 'SAFE'\r\nwait = '5 s'\r\nbuffer = '1MiB'\r\n"
      "file = 'x.db'\r\ngroups.odd = [1, 3]\r\n[[backends]]\r\nhost = 'a'\r\nport = '8080'");
  const auto made = read(config::file(file));
  CHECK(made.name == "é");
  CHECK(made.mode == mode::safe);
  CHECK(made.wait == 5s);
  CHECK(made.buffer.bytes == 1 << 20);
  CHECK(made.file == folder.path() / "día/x.db");
  CHECK(made.groups.at("odd") == std::vector{1, 3});
  CHECK(made.backends.at(0).port == 8080);
}

TEST_CASE("all faults are given at once, in the order of the file") {
  CHECK(faults_in(config::text("wait = 5\nnmae = 'x'\n[[backends]]\nport = 70000")) ==
        "config:1: wait needs a unit: write \"5s\" for seconds or \"5ms\" for milliseconds\n"
        "config:2: nmae is not a known key; did you mean \"name\"?\n"
        "config:3: backends[0].host is required\n"
        "config:4: backends[0].port must be a whole number from 0 to 65535");
}

TEST_CASE("variables are expanded, and one that is not set is an error") {
  setenv("TROUPE_TEST_SET", "on", 1);
  CHECK(read(config::text("name = '${TROUPE_TEST_SET} ${TROUPE_TEST_UNSET:-off} $${x}'")).name ==
        "on off ${x}");
  CHECK_HAS(faults_in(config::text("\nwait = '${TROUPE_TEST_UNSET}'")),
            "config:2: wait uses the environment variable");
  CHECK(read(config::json(R"({"name": "${TROUPE_TEST_SET}"})")).name == "${TROUPE_TEST_SET}");
}

TEST_CASE("set overrides or adds a value, and is named when it is at fault") {
  const auto made = read(config::text("name = '${TROUPE_TEST_UNSET}'")
                             .set("name=12")
                             .set("verbose=true")
                             .set("groups.a=[1]"));
  CHECK(made.name == "12");
  CHECK(made.verbose);
  CHECK(made.groups.at("a") == std::vector{1});
  CHECK_HAS(faults_in(config{}.set("verbos=true")), "--set: verbos is not a known key");
  CHECK_HAS(faults_in(config{}.set("verbose")), "--set takes KEY=VALUE");
}

TEST_CASE("a config that is missing, broken, too large or too deep is refused") {
  CHECK_HAS(faults_in(config::file("/nonexistent.toml")),
            "cannot read /nonexistent.toml: No such file");
  CHECK_HAS(faults_in(config::file("/dev/zero")), "at most 4MiB");
  CHECK_HAS(faults_in(config::text("\nname = hunter2")), "config:2:");
  CHECK(!faults_in(config::text("name = 'a' hunter2")).contains("hunter2"));
  std::string key = "a";
  for (int i = 0; i < 100'000; ++i)
    key += ".a";
  CHECK_HAS(faults_in(config::text(key + " = 1")), "nested deeper than 64");
  CHECK_HAS(faults_in(config::text("a = " + std::string(100'000, '['))), "nest");
}

TEST_CASE("a variable that is not set does not matter in a list that an overlay replaces") {
  const auto file = config::text("[[backends]]\nhost = '${TROUPE_TEST_UNSET}'");
  CHECK(read(config{file}.overlay("copy", "backends = []")).backends.empty());
  CHECK_HAS(faults_in(config{file}.overlay("copy", "name = 'a'")), "the environment variable");
}

TEST_CASE("a URL is shown without its login and its options") {
  CHECK(net::masked_url("redis://ada:p@ss@host/1?key=secret") == "redis://***@host/1?***");
  CHECK(net::masked_url("postgres://host/db?password=se@cret") == "postgres://***");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
