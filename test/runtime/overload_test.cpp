// The rules of overload, at their limits. process/test_overload.py puts real load on them.

#include "support/raw_client.hpp"
#include <troupe/net/shedder.hpp>

#include <list>

namespace troupe::test {
namespace {

/// Asks a shedder with a `max_wait` of 1 s about requests that have waited so long.
struct waits {
  bool refuses(duration at, duration waited, time_point heeded_since = {}) {
    const auto now = time_point{1h} + at;
    return guard.refuses({-1, now - waited, heeded_since}, now);
  }

  net::shedder guard{1s};
};

struct small_stage : scripted_stage {
  small_stage() {
    add("web", {.routes = [](env&, http::router& http) {
          http.post("/size", [](std::string_view body) { return body.size(); });
          http.get("/large", [] { return std::string(std::size_t{32} << 20, 'x'); });
          http.get("/wait", [] { return sleep(5s); });
          http.post("/later", [](std::string body) -> task<std::string> { co_return body; });
          http.get("/small", [] { return "small"; });
        }});
    start("services.web.http = {listen = '127.0.0.1:0', limits.max_buffered = '128KiB'}");
  }
};

TEST_SUITE_BEGIN("overload");

TEST_CASE(
    "the backlog of a stall is served for max_wait, however long the stall and however often") {
  waits queue;
  for (const duration stall : {0s, 60s})
    for (duration at = 0s; at < 1s; at += 100ms)
      CHECK_FALSE(queue.refuses(stall + at, 30s + at));
}

TEST_CASE("a queue that stands for max_wait is cut to a fifth, until it has stayed short as long") {
  waits queue;
  CHECK_FALSE(queue.refuses(0s, 1100ms));
  CHECK_FALSE(queue.refuses(998ms, 1100ms));
  CHECK(queue.refuses(1s, 1100ms));
  CHECK_FALSE(queue.refuses(1s, 200ms));
  CHECK(queue.refuses(1999ms, 201ms));
  CHECK_FALSE(queue.refuses(2999ms, 999ms));
}

TEST_CASE("time for which a connection has held itself up is no overload") {
  waits queue;
  for (duration at = 0s; at < 5s; at += 100ms)
    CHECK_FALSE(queue.refuses(at, 10s, time_point{1h} + at));
}

TEST_CASE(
    "past max_buffered, requests in part are refused, stalled ones dropped, whole ones served") {
  small_stage stage;
  const auto* head = "POST /size HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n";
  std::list<raw_client> senders;
  for (int i = 0; i < 16; ++i)
    CHECK(senders.emplace_back(stage, "web").send(head).take().empty());
  stage.advance(5s);
  raw_client quick{stage, "web"};
  CHECK_HAS(quick.get("/small").take(), "small");
  CHECK(senders.front().take().empty());

  CHECK_HAS(raw_client(stage, "web").send(head).take(), R"("code":50390)");
  stage.advance(1s);
  for (auto& each : senders)
    CHECK_HAS(each.take(), "HTTP/1.1 408");
  CHECK_HAS(raw_client(stage, "web").send(head).send("123456789").take(), "\r\n\r\n9");
}

TEST_CASE("while suspended requests fill max_buffered, a small body is still taken") {
  small_stage stage;
  std::list<raw_client> waiting;
  for (int i = 0; i < 20; ++i)
    waiting.emplace_back(stage, "web").get("/wait");
  const auto* request = "POST /later HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\nhi";
  CHECK_HAS(raw_client(stage, "web").send(request).take(), "HTTP/1.1 200");
}

TEST_CASE("past max_buffered of unread replies, only probes are answered until those are dropped") {
  small_stage stage;
  std::list<raw_client> readers;
  for (int i = 0; i < 16; ++i)
    readers.emplace_back(stage, "web").get("/large");
  CHECK_HAS(raw_client(stage, "web").get("/small").take(), "small");

  readers.emplace_back(stage, "web").get("/large");
  CHECK_HAS(raw_client(stage, "web").get("/small").take(), "too many replies are unread");
  CHECK_HAS(raw_client(stage, "web").get("/readyz").take(), "HTTP/1.1 200");
  stage.advance(3s);
  CHECK_HAS(raw_client(stage, "web").get("/small").take(), "small");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
