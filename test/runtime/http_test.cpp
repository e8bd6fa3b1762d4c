// What needs a clock or a look inside. The protocol itself is tested in process/test_http.py.

#include "support/raw_client.hpp"

#include <random>

namespace troupe::test {
namespace {

struct web_stage : scripted_stage {
  explicit web_stage(const std::string& limits = "") {
    add("web", {.routes = [this](env&, http::router& http) {
          http.post("/echo", [](std::string_view body) { return fmt::format("<{}>", body); });
          http.get("/sleep/{span}", [this](http::request& req) -> task<std::string> {
            try {
              co_await sleep(req.param<duration>("span"));
            } catch (const cancelled&) {
              note(fmt::format("cancelled {}", req.target()));
              throw;
            }
            note("slept");
            co_return "slept";
          });
          http.get("/drip", [](http::request& req) -> task<> {
            const auto body = req.stream("text/plain");
            for (int i = 0; i < 3; ++i) {
              co_await sleep(1min);
              co_await body.write("drop");
            }
          });
          http.get("/nothing", [](http::request& req) -> task<> {
            req.reply().status(204);
            co_await req.stream("text/plain").write("drop");
          });
          http.get("/flood", [this](http::request& req) -> task<> {
            const std::shared_ptr<void> end{nullptr, [this](void*) { note("flood ended"); }};
            const auto body = req.stream("text/plain");
            for (const std::string piece(16 << 10, 'x');; produced += piece.size())
              co_await body.write(piece);
          });
          http.get("/large", [this] { return std::string((produced += 1 << 20, 1 << 20), 'x'); });
        }});
    start(fmt::format("[services.web.http]\nlisten = '127.0.0.1:0'\nlimits = {{{}}}", limits));
  }

  std::size_t produced = 0;
};

/// More than the kernel's buffers for one connection hold.
constexpr std::size_t buffered = std::size_t{64} << 20;

TEST_SUITE_BEGIN("http");

TEST_CASE("a handler is cancelled at its deadline, and its client gets 504") {
  web_stage stage;
  raw_client client{stage, "web"};
  client.get("/sleep/11s");
  stage.advance(10s - 1ms);
  CHECK(client.take().empty());
  stage.advance(1ms);
  CHECK_HAS(client.take(), R"({"code":50400,"message":"the request took longer than 10s"})");
  CHECK(stage.steps == words{"cancelled /sleep/11s"});
}

TEST_CASE("a client's disconnect does not cancel its handler") {
  web_stage stage;
  raw_client{stage, "web"}.get("/sleep/1s");
  stage.advance(1s);
  CHECK(stage.steps == words{"slept"});
}

TEST_CASE("a request that trickles in gets 408, and an idle connection is closed") {
  web_stage stage;
  raw_client slow{stage, "web"};
  raw_client idle{stage, "web"};
  slow.send("GET / HTTP/1.1\r\n");
  for (int i = 0; i < 10; ++i) {
    slow.send("A: b\r\n");
    stage.advance(1s);
  }
  CHECK_HAS(slow.take(), "408");
  stage.advance(110s - 1ms);
  CHECK((idle.take().empty() && !idle.closed()));
  stage.advance(1ms);
  CHECK((idle.take().empty() && idle.closed()));
}

TEST_CASE("past max_requests the answer is a quick 503, and probes still answer") {
  web_stage stage{"max_requests = 2"};
  std::vector<raw_client> clients;
  clients.reserve(3);
  for (int i = 0; i < 3; ++i)
    clients.emplace_back(stage, "web").get("/sleep/1s");
  CHECK_HAS(clients[2].take(), "overloaded");
  CHECK_HAS(clients[2].get("/readyz").take(), "200 OK");
  stage.advance(1s);
  CHECK_HAS(clients[2].get("/sleep/0s").take(), "slept");
}

TEST_CASE("a streamed reply has only the idle limit") {
  web_stage stage;
  raw_client client{stage, "web"};
  client.get("/drip");
  stage.advance(3min);
  CHECK(client.take().ends_with("\r\n\r\n4\r\ndrop\r\n4\r\ndrop\r\n4\r\ndrop\r\n0\r\n\r\n"));
}

TEST_CASE("a stream sends no body where HTTP allows none") {
  web_stage stage;
  for (const std::string line : {"HEAD /flood", "GET /nothing"}) {
    raw_client client{stage, "web"};
    client.send(line + " HTTP/1.1\r\nHost: x\r\n\r\n");
    stage.advance(1s);
    const auto reply = client.take();
    CHECK(reply.starts_with("HTTP/1.1 20"));
    CHECK(reply.find("\r\n\r\n") == reply.size() - 4);
    CHECK(client.closed());
  }
  CHECK(stage.steps == words{"flood ended"});
}

TEST_CASE("a reader that is behind pauses a stream, and ends it at the idle limit") {
  web_stage stage;
  raw_client client{stage, "web"};
  client.get("/flood");
  const auto paused_at = stage.produced;
  CHECK(paused_at < buffered);
  client.take();
  stage.advance(1s);
  CHECK(stage.produced > paused_at);
  stage.advance(5min);
  CHECK(stage.steps == words{"flood ended"});
}

TEST_CASE("pipelined requests are not run while their client is behind") {
  web_stage stage;
  raw_client client{stage, "web"};
  std::string requests;
  for (int i = 0; i < 500; ++i)
    requests += "GET /large HTTP/1.1\r\nHost: x\r\n\r\n";
  client.send(requests);
  CHECK(stage.produced > 0);
  CHECK(stage.produced < buffered);
}

TEST_CASE("requests give the same replies however their bytes are split") {
  const std::string requests =
      "POST /echo HTTP/1.1\r\nHost: x\r\nX-Request-Id: 1\r\nContent-Length: 3\r\n\r\none\r\n"
      "GET /sleep/0s HTTP/1.1\r\nHost: x\r\nX-Request-Id: 2\r\n\r\n"
      "POST /echo HTTP/1.1\r\nHost: x\r\nX-Request-Id: 3\r\nTransfer-Encoding: chunked\r\n\r\n"
      "2;x=y\r\nth\r\n3\r\nree\r\n0\r\nTrailer: t\r\n\r\n"
      "POST /echo HTTP/1.1\r\nHost: x\r\nX-Request-Id: 4\r\nTransfer-Encoding: "
      "chunked\r\n\r\n0\r\n\r\n";
  web_stage stage;
  raw_client client{stage, "web"};
  const auto whole = client.send(requests).take();
  CHECK(whole.find("<one>") < whole.find("slept"));
  CHECK_HAS(whole, "<three>");
  CHECK(whole.find("slept") < whole.find("<three>"));
  CHECK(whole.ends_with("<>"));
  std::mt19937 random{1};
  for (std::size_t longest = 1; longest < 100; ++longest) {
    for (std::string_view rest = requests; !rest.empty();) {
      const auto piece = rest.substr(0, 1 + random() % longest);
      client.send(piece);
      rest.remove_prefix(piece.size());
    }
    REQUIRE(client.take() == whole);
  }
}

TEST_CASE("a route that is malformed or taken fails the start, saying why") {
  const std::pair<const char*, const char*> cases[] = {
      {"no-slash", "must begin with /"},
      {"/a/{x...}/b", "goes on after"},
      {"/a/*", "none of text, {name} and {name...}"},
      {"/taken/{other}", "the same requests as GET /taken/{id}"},
      {"/readyz", "use the ready hook"}};
  for (const auto& [pattern, expected] : cases) {
    scripted_stage stage;
    stage.add("web", {.routes = [&](env&, http::router& http) {
                http.get("/taken/{id}", [] {}).get(pattern, [] {});
              }});
    stage.start("[services.web]");
    CHECK_HAS(stage.status("web").error.value(), expected);
  }
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
