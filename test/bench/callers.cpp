// `callers run callers WORK SECONDS COUNT [SIZE]`: COUNT tasks on one loop call the component or
// the service "it" as fast as they can. Prints their calls a second. The type "echo" is that
// service. For gRPC, WORK is the address.

#include "../../sample/every_part.hpp"
#include "tally.grpc.pb.h"
#include <troupe/core/task_group.hpp>

namespace {

using troupe::task;

constexpr std::uint64_t row_count = 100'000;

struct note {
  std::string text;
};
BOOST_DESCRIBE_STRUCT(note, (), (text))

constexpr troupe::rpc::method<note, note> echo_method{"echo"};

struct echo : troupe::service<> {
  void methods(troupe::rpc::methods& rpc) override {
    rpc.add(echo_method, [](note sent) { return sent; });
  }
};

class callers : public troupe::worker<> {
public:
  task<> command(std::span<const std::string> args) override {
    it_ = co_await env().find<troupe::component>("it");
    count_ = std::stoi(args[2]);
    const auto work = it_ ? work_named(args[0])
                      : args[0] == "rpc"
                          ? echoing(co_await env().provider("it"), std::stoul(args[3]))
                          : echoing(args[0], std::stoul(args[3]));
    co_await run(work, std::chrono::milliseconds{200}); // Opens the connections.
    const auto began = env().now();
    const auto calls = co_await run(work, std::chrono::seconds{std::stoi(args[1])});
    fmt::print("{}\n", calls / std::chrono::duration<double>{env().now() - began}.count());
  }

private:
  using work_function = std::function<task<>()>;

  template <class Driver>
  Driver& as() const {
    return dynamic_cast<Driver&>(*it_);
  }

  template <class T>
  static task<> expect(task<std::optional<T>> pending) {
    (co_await std::move(pending)).value();
  }

  static work_function echoing(troupe::provider callee, std::size_t size) {
    return [callee, sent = note{std::string(size, 'x')}]() -> task<> {
      if ((co_await callee.call(echo_method, sent)).text != sent.text)
        throw std::runtime_error{"the echo differs"};
    };
  }

  static work_function echoing(const std::string& address, std::size_t size) {
    test::Number sent;
    sent.set_note(std::string(size, 'x'));
    return
        [callee = std::make_shared<troupe::grpc_client<test::Tally>>(address), sent]() -> task<> {
          if ((co_await callee->call<test::Number>("Echo", sent)).note() != sent.note())
            throw std::runtime_error{"the echo differs"};
        };
  }

  work_function work_named(const std::string& name) {
    if (name == "redis")
      return [&it = as<troupe::redis>()] { return expect(it.get("key:__rand_int__")); };
    if (name == "memcache")
      return [&it = as<troupe::memcache>()] { return expect(it.get("key")); };
    if (name == "kafka")
      return [&it = as<troupe::kafka>(), value = std::string(100, 'x')]() -> task<> {
        co_await it.produce("bench", "key", value);
      };
    return [&db = as<troupe::sql>()] {
      return expect(db.query_one<int>("SELECT abalance FROM pgbench_accounts WHERE aid = ?",
                                      troupe::loop::here().random() % row_count + 1));
    };
  }

  task<double> run(const work_function& work, troupe::duration span) {
    troupe::condition changed;
    troupe::task_group group{troupe::fiber::of(co_await boost::asio::this_coro::executor), changed};
    double calls = 0;
    bool over = false;
    const auto call = [&]() -> task<> {
      while (!over) {
        co_await work();
        ++calls;
      }
    };
    for (int i = 0; i < count_; ++i)
      group.spawn("a caller", call, [this](const std::exception_ptr& failure) {
        if (failure)
          env().fail(troupe::to_error(failure));
      });
    co_await troupe::shield(troupe::sleep(span));
    over = true;
    co_await group.join();
    co_return calls;
  }

  troupe::handle<troupe::component> it_;
  int count_ = 0;
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  return use_every_part(app).add<callers>("callers").add<echo>("echo").main(argc, argv);
}
