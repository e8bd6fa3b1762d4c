#include "world.hpp"
#include <troupe/core/loop.hpp>
#include <troupe/troupe.hpp>

namespace troupe::property {
namespace {

/// What any hook does: mostly it takes a moment, but it may throw, take long, or not be cancelled.
task<> act(world& whole) {
  if (!whole.misfortune()) {
    if (!whole.one_in(2))
      co_await sleep(whole.short_time());
    co_return;
  }
  const auto choice = whole.stage.random(8);
  if (choice < 2)
    throw std::runtime_error{"bad luck"};
  if (choice < 3)
    throw unreachable("bad luck with a server");
  const auto end = whole.one_in(4) ? never : loop::here().now() + whole.any_time();
  condition nothing;
  co_await nothing.wait(end, choice < 6 ? condition::on_cancel::raise
                                        : condition::on_cancel::keep_waiting);
}

class prop final : public component {
public:
  static constexpr std::string_view scheme = "prop";

  prop(const component_config& config, world* whole)
      : whole_(*whole), name_(config.name), seen_(whole->components[name_]) {}

  task<> connect() override {
    if (seen_.connects != seen_.disconnects)
      whole_.complaints.push_back("connections: " + name_ + " connects twice");
    co_await act(whole_);
    ++seen_.connects;
    is_connected = true;
  }

  task<> disconnect() override {
    if (!std::exchange(is_connected, false))
      whole_.complaints.push_back("connections: " + name_ + " disconnects unconnected");
    ++seen_.disconnects;
    return act(whole_);
  }

  task<> ping() override { return act(whole_); }

  bool is_connected = false;

private:
  world& whole_;
  std::string name_;
  connections& seen_;
};

struct options {
  int version = 0;
};
BOOST_DESCRIBE_STRUCT(options, (), (version))

class player final : public service<options> {
public:
  explicit player(world* whole)
      : whole_(*whole), life_(whole->lives.emplace_back(life{.unit = env().name(),
                                                             .instance = env().index(),
                                                             .loop = loop::here().name(),
                                                             .born = whole->stage.log.size()})) {
    if (whole_.misfortune() && whole_.one_in(8))
      throw std::runtime_error{"bad luck in a constructor"};
  }

  ~player() override { note("destroyed"); }

  void routes(http::router& http) override {
    http.get("/plain/{id}", [this](http::request& req) {
      const auto id = take(req.param<std::size_t>("id"));
      add_work();
      return id;
    });
    http.get("/slow/{id}",
             [this](http::request& req) { return work(req.param<std::size_t>("id")); });
    http.get("/relay/{id}", [this](http::request& req) -> task<std::size_t> {
      const auto id = co_await work(req.param<std::size_t>("id"));
      if (!callees_.empty())
        co_await call_other();
      co_return id;
    });
    http.get("/stream/{id}", [this](http::request& req) -> task<> {
      const auto id = co_await work(req.param<std::size_t>("id"));
      co_await req.stream("text/plain").write(std::to_string(id));
    });
  }

  void methods(rpc::methods& rpc) override {
    rpc.add("work", [this](std::size_t id) { return work(id); });
  }

  task<> startup(troupe::env& env) override {
    note("startup");
    for (auto left = whole_.stage.random(6); left > 0; --left) {
      const auto choice = whole_.stage.random(6);
      if (choice == 0 && whole_.component_count > 0)
        held_.push_back(co_await env.require<prop>(
            fmt::format("c{}", whole_.stage.random(whole_.component_count))));
      else if (choice == 1)
        callees_.push_back(
            co_await env.provider(*whole_.uses[life_.unit].insert(whole_.any_unit()).first));
      else if (choice == 2 && !env.stopping())
        env.block(fmt::format("b{}", left), [this] { return run_block(); });
      else if (choice == 3)
        env.every(100ms, [this] { return noted("interval"); });
      else
        add_closer();
    }
    add_work();
    co_await act(whole_);
    note("started");
  }

  task<> ready() override { return noted("ready hook"); }
  task<> reconfigure(const options& /*fresh*/) override { return noted("reconfigure"); }
  task<> shutdown(std::string_view /*reason*/) override { return noted("shutdown"); }

private:
  void note(std::string event) {
    life_.events.push_back(std::move(event));
    life_.last_seen = whole_.stage.log.size();
  }

  /// Notes its beginning and its end, at both of which what the unit holds must be connected.
  task<> noted(std::string name) {
    note(name);
    check_holds();
    try {
      co_await act(whole_);
    } catch (...) {
      note(name + " ended");
      throw;
    }
    check_holds();
    note(name + " ended");
  }

  void check_holds() const {
    for (const auto& each : held_)
      if (each.connected() ? !each->is_connected : whole_.is_calm)
        whole_.complaints.push_back("connections: " + life_.unit + " holds one that is closed");
  }

  std::size_t take(std::size_t id) {
    note("request");
    ++whole_.handled[id];
    return id;
  }

  task<std::size_t> work(std::size_t id) {
    take(id);
    co_await noted("handler");
    add_work();
    co_return id;
  }

  task<> call_other() {
    const auto id = whole_.new_id();
    const auto& callee = callees_[whole_.stage.random(callees_.size())];
    try {
      if (co_await callee.with({.timeout = 20ms}).call<std::size_t>("work", id) != id)
        whole_.complaints.emplace_back("answers: a call has got another's reply");
    } catch (const error&) { // NOLINT(bugprone-empty-catch): the callee may be a worker, or gone
    }
  }

  void add_closer() {
    env().add_closer(
        [this, name = fmt::format("closer {}", life_.closers++)] { return noted(name); });
  }

  void add_work() {
    if (whole_.one_in(4)) {
      env().job([this] { return noted("job"); });
      ++life_.jobs;
    } else if (whole_.one_in(4) && whole_.misfortune()) {
      env().fail("bad luck");
    }
  }

  task<> run_block() {
    co_await noted("block");
    if (!callees_.empty())
      co_await call_other();
    if (whole_.one_in(4))
      co_return;
    try {
      co_await sleep_until(never);
    } catch (const cancelled&) { // NOLINT(bugprone-empty-catch): it cleans up below
    }
    co_await shield(noted("block"));
  }

  world& whole_;
  life& life_;
  std::vector<handle<prop>> held_;
  std::vector<provider> callees_;
};

} // namespace

void add_players(world& whole) {
  whole.stage.app.add<player>("player", &whole).use<prop>(&whole);
}

} // namespace troupe::property
