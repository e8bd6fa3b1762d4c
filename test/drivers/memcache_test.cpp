#include "support/live.hpp"
#include <troupe/memcache/memcache.hpp>
#include <troupe/memcache/protocol.hpp>

namespace troupe::test {
namespace {

TEST_CASE("memcache: a reply is parsed only once it is whole, and nonsense is refused") {
  const std::string reply = "VALUE k 0 5 77\r\nEND\r\n\r\n";
  for (std::size_t size = 0; size < reply.size(); ++size)
    CHECK_FALSE(memcache_driver::parse_part(reply.substr(0, size)));
  const auto part = memcache_driver::parse_part(reply).value();
  CHECK(part.value == "END\r\n");
  CHECK(part.version == 77);
  for (const auto& bad :
       words{"VALUE k 0 -1\r\n", "VALUE k 0 1\r\nabc", "VALUE\r\n", std::string(5000, 'x')})
    CHECK_HAS(thrown_by([&] { memcache_driver::parse_part(bad); }), "not memcached's");
}

SERVER_SUITE_BEGIN;

TEST_CASE("memcache: every command gives its verdict") {
  with_component<memcache>(server_url("memcache"), [](memcache& it) -> task<> {
    const std::string value{"a\r\nEND\r\n\0", 9};
    CHECK_FALSE(co_await it.get("k"));
    CHECK(co_await it.add("k", value));
    CHECK_FALSE(co_await it.add("k", "other"));
    const auto seen = (co_await it.get_item("k")).value();
    CHECK(seen.value == value);
    CHECK(co_await it.cas("k", "40", seen.version));
    CHECK_FALSE(co_await it.cas("k", "lost", seen.version));
    CHECK(co_await it.incr("k", 2) == 42U);
    CHECK(co_await it.decr("k", 50) == 0U);
    CHECK(co_await it.remove("k"));
    CHECK_FALSE(co_await it.remove("k"));
    CHECK_FALSE(co_await it.incr("k"));
    co_await it.set("long", "", std::chrono::days{40});
    CHECK(co_await it.get("long") == "");
    co_await it.set("long", "gone", 0s);
    CHECK_FALSE(co_await it.get("long"));
  });
}

TEST_CASE("memcache: a bad key or value is refused, and costs no other call") {
  with_component<memcache>(server_url("memcache"), [](memcache& it) -> task<> {
    co_await it.set("word", "x");
    for (const auto& key : words{"", "a b", "a\r\nflush_all", std::string(251, 'k')})
      CHECK_HAS(co_await failure_of(it.get(key)), "a key must have");
    CHECK_HAS(co_await failure_of(it.incr("word")), "non-numeric");
    CHECK_HAS(co_await failure_of(it.set("huge", std::string(2'000'000, 'x'))), "too large");
    CHECK(co_await it.get("word") == "x");
  });
}

TEST_CASE("memcache: keys spread over the servers, whatever their order") {
  const auto both = server_url("memcache");
  const auto start = both.find("//") + 2;
  const auto first = both.substr(start, both.find(',') - start);
  const auto second = both.substr(both.find(',') + 1);
  words keys;
  for (int i = 0; i < 2000; ++i)
    keys.push_back(fmt::format("spread{}", i));
  with_component<memcache>(both, [&](memcache& it) {
    return at_once(
        2000, [&](int i) { return it.set(keys[static_cast<std::size_t>(i)], std::to_string(i)); });
  });
  const auto found_on = [&](const std::string& servers) {
    std::map<std::string, std::string> found;
    with_component<memcache>("memcached://" + servers,
                             [&](memcache& it) -> task<> { found = co_await it.get_many(keys); });
    for (const auto& [key, value] : found)
      CHECK(key == "spread" + value);
    return found.size();
  };
  CHECK(found_on(second + "," + first) == 2000);
  CHECK(found_on(first) > 800);
  CHECK(found_on(first) + found_on(second) == 2000);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
