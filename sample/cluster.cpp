// A gateway, a backend and a singleton. cluster.toml runs them in one process, and cluster.sh runs
// the same program as three, on etcd.

#include <troupe/etcd/etcd.hpp>
#include <troupe/troupe.hpp>

#include <unistd.h>

using namespace std::chrono_literals;

namespace {

struct question {
  troupe::required<std::string> item;
};
BOOST_DESCRIBE_STRUCT(question, (), (item))

struct offer {
  std::string item;
  std::size_t cents = 0;
  int process = 0;
};
BOOST_DESCRIBE_STRUCT(offer, (), (item, cents, process))

constexpr troupe::rpc::method<question, offer> price{"price", troupe::rpc::idempotent};

struct backend : troupe::service<> {
  void methods(troupe::rpc::methods& rpc) override {
    rpc.add(price, [](const question& asked) {
      return offer{asked.item, 25 * asked.item->size(), getpid()};
    });
  }
};

struct gateway : troupe::service<> {
  void routes(troupe::http::router& http) override {
    http.get("/price/{item}", [this](troupe::http::request& req) {
      return prices.call(price, {std::string{req.param("item")}});
    });
  }

  troupe::task<> startup(troupe::env& env) override { prices = co_await env.provider("backend"); }

  troupe::provider prices;
};

struct census : troupe::worker<> {
  troupe::task<> startup(troupe::env& env) override {
    env.every(5s, [&env] { env.log().info("{} node(s) are up", env.nodes().size()); });
    co_return;
  }
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  app.use<troupe::etcd>().add<gateway>("gateway").add<backend>("backend").add<census>("census");
  return app.main(argc, argv);
}
