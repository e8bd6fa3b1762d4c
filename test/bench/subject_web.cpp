#include "subject.hpp"

namespace bench {
namespace {

struct item {
  std::int64_t id = 0;
  std::string name;
  bool stocked = false;
  std::vector<std::string> tags;
};
BOOST_DESCRIBE_STRUCT(item, (), (id, name, stocked, tags))

struct web : troupe::service<> {
  void routes(troupe::http::router& http) override {
    http.get("/plaintext", [] { return "Hello, World!"; });
    http.post("/echo", [](std::string_view body) { return body; });
    http.post("/recode", [](std::vector<item> items) { return items; });
    for (int i = 0; i < 500; ++i)
      http.get(fmt::format("/api/v2/resource{}/{{id}}", i), [] { return "Hello, World!"; });
  }
};

} // namespace

void add_web(troupe::app& app) {
  app.add<web>("web");
}

} // namespace bench
