#include <troupe/troupe.hpp>

struct options {
  std::string greeting = "Hello";
};
BOOST_DESCRIBE_STRUCT(options, (), (greeting))

struct hello : troupe::service<options> {
  void routes(troupe::http::router& http) override {
    http.get("/hello/{name}", [this](troupe::http::request& req) {
      return fmt::format("{}, {}!", settings()->greeting, req.param("name"));
    });
  }
};

int main(int argc, char** argv) {
  return troupe::app{}.add<hello>("hello").main(argc, argv);
}
