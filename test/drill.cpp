// A unit that its settings script, for tests that watch a process from outside.

#include "../sample/every_part.hpp"

#include <stdexcept>

using namespace std::chrono_literals;

namespace {

// `throw` is a keyword, so these are read by hand rather than described.
template <class Choice, const auto& Names>
struct choice {
  Choice value{};

  void read(const troupe::codec::reader& in) {
    value = static_cast<Choice>(in.choice(Names).value_or(0));
  }

  troupe::codec::outline outline() const {
    return {.shape = troupe::codec::outline::form::choice,
            .json = troupe::json::encode(Names[static_cast<std::size_t>(value)]),
            .choices = {std::begin(Names), std::end(Names)}};
  }
};

enum class hook_script : std::uint8_t { ok, throws, hang };
constexpr std::string_view hook_names[] = {"ok", "throw", "hang"};

enum class block_script : std::uint8_t { none, polite, stubborn, throws };
constexpr std::string_view block_names[] = {"none", "polite", "stubborn", "throw"};

struct options {
  choice<hook_script, hook_names> startup;
  choice<hook_script, hook_names> shutdown;
  choice<block_script, block_names> block;
  std::vector<std::string> uses;
  std::string calls;
  std::string label;
  bool ticks = false;
};
BOOST_DESCRIBE_STRUCT(options, (), (startup, shutdown, block, uses, calls, label, ticks))

struct sample {
  std::vector<std::int64_t> numbers;
  std::map<std::string, troupe::blob> parts;
  troupe::timestamp when;
};
BOOST_DESCRIBE_STRUCT(sample, (), (numbers, parts, when))

std::chrono::milliseconds span_in(const troupe::http::request& req) {
  return std::chrono::milliseconds{req.param<std::uint32_t>("ms")};
}

const char* spin(std::chrono::milliseconds span) {
  const auto end = std::chrono::steady_clock::now() + span;
  while (std::chrono::steady_clock::now() < end) {
  }
  return "spun";
}

class drill : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    http.get("/plaintext", [] { return "Hello, World!"; });
    http.get("/label", [this] { return settings()->label; });
    http.post("/echo", [](std::string_view body) { return body; });
    http.get("/sleep/{ms}", [](troupe::http::request& req) -> troupe::task<std::string> {
      co_await troupe::sleep(span_in(req));
      co_return "slept";
    });
    http.get("/spin/{ms}", [](troupe::http::request& req) { return spin(span_in(req)); });
    http.get("/bytes/{count}", [](troupe::http::request& req) {
      return std::string(req.param<std::uint32_t>("count"), 'x');
    });
    http.get("/throw", [] { throw std::runtime_error{"the handler was told to throw"}; });
    http.get("/fail", [this] {
      env().fail("the unit was told to fail");
      return "failing";
    });
    http.get("/call/{ms}", [this](troupe::http::request& req) -> troupe::task<std::string> {
      co_await troupe::sleep(span_in(req));
      co_return co_await callee_.call<std::string>("label");
    });
  }

  void methods(troupe::rpc::methods& rpc) override {
    rpc.add("label", [this] { return settings()->label; });
    rpc.add("echo", [](troupe::rpc::payload sent) { return sent; });
    rpc.add("recode", [](const sample& sent) { return sent; });
    rpc.add("spin", [](std::uint32_t ms) { return spin(std::chrono::milliseconds{ms}); });
    rpc.add("bytes", [](std::uint32_t count) { return std::string(count, 'x'); });
    rpc.add("sleep", [](std::uint32_t ms) { return troupe::sleep(std::chrono::milliseconds{ms}); });
  }

  troupe::task<> startup(troupe::env& env) override {
    const auto script = settings();
    env.add_closer([this] { step("closer_a"); });
    env.add_closer([this] { step("closer_b"); });
    for (const auto& name : script->uses)
      co_await env.require<troupe::component>(name);
    if (!script->calls.empty())
      callee_ = co_await env.provider(script->calls);
    if (script->block.value != block_script::none)
      env.block("block", [this] { return run_block(settings()->block.value); });
    if (script->ticks)
      env.every(100ms, [this] { step("tick"); });
    co_await act("startup", script->startup.value);
  }

  troupe::task<> shutdown(std::string_view /*reason*/) override {
    step("shutdown");
    return act("shutdown", settings()->shutdown.value);
  }

  troupe::task<> command(std::span<const std::string> args) override {
    step("command");
    fmt::print("{}\n", fmt::join(args, "|"));
    const auto named = std::ranges::find(hook_names, args.empty() ? "ok" : args.front());
    return act("the command",
               static_cast<hook_script>((named - hook_names) % std::ssize(hook_names)));
  }

private:
  void step(std::string_view name) const {
    log().info({{"event", "step"}, {"step", name}}, "step {}", name);
  }

  static troupe::task<> act(std::string_view hook, hook_script script) {
    if (script == hook_script::throws)
      throw std::runtime_error{fmt::format("{} was told to throw", hook)};
    if (script == hook_script::hang)
      co_await troupe::sleep_until(troupe::never);
  }

  troupe::task<> run_block(block_script script) {
    if (script == block_script::throws) {
      co_await troupe::sleep(10ms);
      throw std::runtime_error{"the Block was told to throw"};
    }
    do {
      try {
        co_await troupe::sleep_until(troupe::never);
      } catch (const troupe::cancelled&) { // NOLINT(bugprone-empty-catch): the loop decides
      }
      co_await boost::asio::this_coro::reset_cancellation_state();
    } while (script == block_script::stubborn);
    step("block_end");
  }

  troupe::provider callee_;
};

} // namespace

int main(int argc, char** argv) {
  troupe::app app;
  return use_every_part(app).add<drill>("drill").main(argc, argv);
}
