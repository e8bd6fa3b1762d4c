// Serves and calls gRPC methods of every shape, for the tests with Python's grpcio.

#include "tally.grpc.pb.h"
#include <troupe/grpc/grpc.hpp>
#include <troupe/troupe.hpp>

namespace {

using test::Number;
using test::Tally;
using troupe::task;
using reader = troupe::grpc_reader<Number>;
using writer = troupe::grpc_writer<Number>;

struct options {
  std::string upstream = "127.0.0.1:1";
  std::optional<std::filesystem::path> ca_file;
};
BOOST_DESCRIBE_STRUCT(options, (), (upstream, ca_file))

Number number(std::int64_t value, std::string_view note = {}) {
  Number made;
  made.set_value(value);
  made.set_note(std::string{note});
  return made;
}

class tally : public troupe::service<options> {
public:
  void grpc_methods(troupe::grpc_registry& grpc) override {
    grpc.add<Tally>("Echo", [](const Number& in) { return in; });
    grpc.add<Tally>("Wait", [this](const Number& in, troupe::grpc_request call) -> task<Number> {
      if (in.note() == "refuse")
        throw troupe::conflict(40907, "it is taken");
      if (in.note() == "throw")
        throw std::runtime_error{"a private detail"};
      if (in.note() == "fail")
        env().fail("it was told to fail");
      log().info({{"event", "waiting"}}, "waits");
      co_await troupe::sleep(std::chrono::milliseconds{in.value()});
      if (in.note() == "large")
        co_return number(0, std::string(3'000'000, 'x'));
      co_return number(in.value(), call.metadata("who").value_or(""));
    });
    grpc.add<Tally>("Sum", [this](reader in) -> task<Number> {
      std::int64_t sum = 0;
      while (const auto each = co_await in.read())
        sum += each->value();
      log().info({{"event", "summed"}, {"sum", sum}}, "has summed");
      co_return number(sum);
    });
    grpc.add<Tally>("Count", [](const Number& in, writer out) -> task<> {
      for (std::int64_t i = 0; i < in.value(); ++i)
        co_await out.write(number(i));
    });
    grpc.add<Tally>("Double", [](reader in, writer out) -> task<> {
      while (const auto each = co_await in.read())
        co_await out.write(number(2 * each->value()));
    });
  }

  void routes(troupe::http::router& http) override {
    http.get("/wait/{ms}", [this](troupe::http::request& req) -> task<std::string> {
      const auto asked = number(req.param<int>("ms"), req.query("note").value_or(""));
      co_return (co_await upstream_.call<Number>("Wait", asked)).note();
    });
    http.get("/double/{count}",
             [this](troupe::http::request& req) { return doubled(req.param<int>("count")); });
  }

private:
  task<std::vector<std::int64_t>> doubled(int count) {
    const auto stream = upstream_.open<Number, Number>("Double");
    std::vector<std::int64_t> all;
    for (int i = 0; i < count; ++i) {
      co_await stream.write(number(i));
      all.push_back((co_await stream.read()).value().value());
    }
    co_await stream.finish_writing();
    while (const auto late = co_await stream.read())
      all.push_back(late->value());
    co_return all;
  }

  troupe::grpc_client<Tally> upstream_{
      settings()->upstream,
      {.tls = settings()->ca_file ? std::optional{troupe::client_tls{*settings()->ca_file}}
                                  : std::nullopt,
       .timeout = std::chrono::seconds{1},
       .metadata = {{"who", "tally"}}}};
};

} // namespace

int main(int argc, char** argv) {
  return troupe::app{}.use<troupe::grpc>().add<tally>("tally").main(argc, argv);
}
