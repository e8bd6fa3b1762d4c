// Uses the features of HTTP, metrics and tracing that drill does not, for tests with independent
// clients.

#include <troupe/troupe.hpp>

#include <map>

namespace {

using troupe::task;
using troupe::http::request;

struct line {
  troupe::required<std::string> item;
  std::uint16_t count = 1;
};
BOOST_DESCRIBE_STRUCT(line, (), (item, count))

struct order {
  std::vector<line> lines;
  std::optional<std::string> note;
};
BOOST_DESCRIBE_STRUCT(order, (), (lines, note))

/// A call for the showcase to make.
struct errand {
  std::string method = "GET";
  std::string url;
  std::map<std::string, std::string> headers;
  std::string body;
  troupe::duration timeout = troupe::http::client_request{}.timeout;
  troupe::byte_size max_body = troupe::http::client_request{}.max_body;
};
BOOST_DESCRIBE_STRUCT(errand, (), (method, url, headers, body, timeout, max_body))

struct options {
  troupe::http::client_options client;
  std::string upstream;
};
BOOST_DESCRIBE_STRUCT(options, (), (client, upstream))

class showcase : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    add_server_routes(http);
    http.post("/call", [this](request& req, const errand& asked) -> task<> {
      const auto reply = co_await client_.send({asked.method,
                                                asked.url,
                                                {asked.headers.begin(), asked.headers.end()},
                                                asked.body,
                                                asked.timeout,
                                                asked.max_body});
      req.reply()
          .header("X-Status", std::to_string(reply.status))
          .header("X-Answer", reply.header("x-answer").value_or(""))
          .text(reply.body);
    });
    http.post("/relay", [this](request& req, const order& placed) -> task<order> {
      const auto url = std::string{req.query("to").value_or("")};
      co_return (co_await env().http_client().post(url, placed)).json<order>();
    });
    http.get("/forward", [this]() -> task<std::string> {
      co_return (co_await env().http_client().get(settings()->upstream)).checked().body;
    });
    http.get("/sell/{item}", [this](request& req) {
      env().counter("sales", "Items sold.", {{"item", req.param("item")}}).add();
      env().gauge("stock", "Items left.").add(-1);
      env().histogram("price_euros", "Prices.", {}, std::array{1.0, 10.0}).observe(2.5);
    });
    http.get("/traced/{delay}", [this](request& req) -> task<> {
      auto step = env().span("outer");
      step.set("delay", req.param("delay"));
      co_await env().sleep(req.param<troupe::duration>("delay"));
      co_await env().offload([this] { env().span("offloaded").set("ratio", 0.5).set("ok", true); });
      step.end();
      env().job([this] {
        const auto later = env().span("job");
        log().info("in the job");
        throw std::runtime_error{"the job was told to throw"};
      });
    });
  }

private:
  troupe::http::client client_{settings()->client};

  static void add_server_routes(troupe::http::router& http) {
    http.use("/private", [](request& req) {
      if (req.header("Authorization") != "open sesame")
        throw troupe::unauthorized(40101, "say the word");
    });
    http.use("/private", [](request& req, troupe::http::next next) -> task<> {
      co_await next();
      req.reply().header("X-Saw", std::to_string(req.reply().status()));
    });
    http.get("/private/data", [] { return "treasure"; });

    http.get("/users/me", [] { return "me"; });
    http.get("/users/{id}", [](request& req) { return req.param<int>("id"); });
    http.del("/users/{id}", [] {});
    http.get("/say/{word}", [](request& req) { return req.param("word"); });
    http.get("/files/{path...}", [](request& req) { return req.param("path"); });
    http.get("/query", [](request& req) {
      std::map<std::string, std::vector<std::string>> all;
      for (const auto& [name, value] : req.query())
        all[std::string{name}].emplace_back(value);
      return all;
    });
    http.get("/header",
             [](request& req) { req.reply().header("X-Given", req.query("value").value_or("")); });
    http.get("/peer", [](request& req) { return req.peer().host; });
    http.post("/echo", [](std::string_view body) { return body; });
    http.post("/orders", [](request& req, const order& placed) -> task<order> {
      co_await troupe::sleep({});
      req.reply().status(201);
      co_return placed;
    });
    http.get("/warming",
             []() -> troupe::result<> { return troupe::unavailable(50301, "warming up"); });
    http.get("/count/{to}", [](request& req) -> task<> {
      const auto to = req.param<int>("to");
      const auto body = req.stream("text/plain");
      for (int i = 1; i <= to; ++i)
        co_await body.write(fmt::format("{}\n", i));
      if (req.query("throw"))
        throw std::runtime_error{"in mid-stream"};
    });
  }
};

} // namespace

int main(int argc, char** argv) {
  return troupe::app{}.add<showcase>("showcase").main(argc, argv);
}
