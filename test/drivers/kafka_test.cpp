#include "support/live.hpp"
#include <troupe/kafka/kafka.hpp>

namespace troupe::test {
namespace {

SERVER_SUITE_BEGIN;

TEST_CASE("kafka: a record arrives as it was sent, and a tombstone is not empty") {
  with_component<kafka>(server_url("kafka"), [](kafka& it) -> task<> {
    const std::string bytes{"\0\xff", 2};
    const auto first = co_await it.produce({"shapes", bytes, bytes, {{"h", bytes}, {"h", ""}}});
    co_await it.produce("shapes", bytes, "");
    const auto last = co_await it.produce({.topic = "shapes", .key = bytes});
    CHECK(last.partition == first.partition);
    CHECK(last.offset == first.offset + 2);
    CHECK_HAS(co_await failure_of(it.produce("no good", "", "")), "no name for a topic");
    CHECK_HAS(co_await failure_of(it.produce("shapes", "", std::string(2'000'000, 'x'))),
              "too large");

    std::vector<kafka_record> seen;
    condition changed;
    task_group running{fiber::of(co_await boost::asio::this_coro::executor), changed};
    running.spawn("a consumer", [&] {
      return it.consume({.group = "shapes", .topics = {"shapes"}},
                        [&](const kafka_record& record) { seen.push_back(record); });
    });
    co_await eventually([&]() -> task<bool> { co_return seen.size() == 3; });
    co_await running.end_by(never);
    CHECK(seen[0].key == bytes);
    CHECK(seen[0].value == bytes);
    CHECK(seen[0].headers == decltype(seen[0].headers){{"h", bytes}, {"h", ""}});
    CHECK(seen[1].value == "");
    CHECK_FALSE(seen[2].value);
  });
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
