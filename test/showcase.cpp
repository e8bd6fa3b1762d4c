// Uses the HTTP features that drill does not, for tests with independent clients.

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

struct showcase : troupe::service<> {
  void routes(troupe::http::router& http) override {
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
