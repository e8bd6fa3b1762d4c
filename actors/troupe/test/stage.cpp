#include "troupe/test/stage.hpp"

#include "troupe/app/engine.hpp"
#include "troupe/caf/errors.hpp"
#include "troupe/caf/pinned_actor.hpp"
#include "troupe/caf/stepped_system.hpp"
#include "troupe/codec/encode.hpp"
#include "troupe/core/mix.hpp"
#include "troupe/observe/log_format.hpp"
#include "troupe/test/memory_store.hpp"
#include "troupe/test/pipe_client.hpp"

#include <caf/send.hpp>

namespace troupe::test {

struct stage::scenery {
  explicit scenery(const stage_options& given) : options(given) {}

  stage_options options;
  std::shared_ptr<simulation> clock = std::make_shared<simulation>(options);
  stepped_system actors{*clock};
  /// Apart from the simulation's own, so that asking for a number changes no order.
  std::uint64_t random_state = ~options.seed;
  std::vector<std::string> overrides{fmt::format("runtime.threads={}", options.loops)};
  std::shared_ptr<bool> discovery_is_reachable = std::make_shared<bool>(true);
  /// For the test's own RPC calls; null until the first.
  std::shared_ptr<loop> callers;
  std::size_t open_calls = 0;
  int exceptions_before = std::uncaught_exceptions();
};

stage::stage(const stage_options& options)
    : scenery_(std::make_unique<scenery>(options)), clock(scenery_->clock), app(system(), clock) {
  app.use<memory_store>(scenery_->discovery_is_reachable)
      .log_to([this](const log_record& record) { log.push_back(record); })
      .observe([this](const transition& what) { transitions.push_back(what); });
}

stage::~stage() {
  if (std::uncaught_exceptions() > scenery_->exceptions_before)
    fmt::print(stderr, "{}\n", story());
  clock->calm();
  app.request_stop("the test is over");
  try {
    clock->run_until([this] { return scenery_->open_calls == 0; });
  } catch (const error& failure) {
    fmt::print(stderr, "a call from the stage has not ended: {}\n", failure.message());
  }
  if (scenery_->callers)
    scenery_->callers->close();
}

// -- setting up ---------------------------------------------------------------------------------

stage& stage::add_fake(std::string_view name, driver made) {
  const auto scheme = fmt::format("fake-{}", scenery_->overrides.size());
  app.add_driver(scheme, std::move(made));
  scenery_->overrides.push_back(fmt::format("components.{}.url={}:", json::encode(name), scheme));
  return *this;
}

config stage::staged(config source) const {
  for (const auto& each : scenery_->overrides)
    source.set(each);
  return source;
}

void stage::start(const config& source) {
  const auto outcome = await(request_start(source));
  settle();
  outcome.value();
}

pending<result<>> stage::request_start(const config& source) {
  const pending<result<>> started;
  app.request_start(staged(source),
                    [started](const result<>& outcome) { started.finish(outcome); });
  return started;
}

void stage::reload(const config& replacement) {
  const auto outcome = await(request_reload(replacement));
  settle();
  outcome.value();
}

pending<result<>> stage::request_reload(const config& replacement) {
  const pending<result<>> reloaded;
  app.request_reload(staged(replacement),
                     [reloaded](const result<>& outcome) { reloaded.finish(outcome); });
  return reloaded;
}

// -- calling in ---------------------------------------------------------------------------------

pending<result<http::client_response>> stage::send(std::string_view unit,
                                                   const http::client_request& request) {
  return send_through_pipe(context().directory.listener_of(unit, protocol::http).get(), request);
}

http::client_response stage::get(std::string_view unit, std::string path) {
  return await(send(unit, {.url = std::move(path)})).value();
}

http::client_response stage::post(std::string_view unit, std::string path, std::string body) {
  return await(send(unit, {.method = "POST", .url = std::move(path), .body = std::move(body)}))
      .value();
}

void stage::with_provider(std::string service, unique_function<task<>(const provider&)> call,
                          unique_function<void(const error&)> on_failure) {
  const auto providers = context().providers;
  if (!providers) {
    on_failure(unreachable("the app has not been started"));
    return;
  }
  auto& home = scenery_->callers;
  if (!home)
    home = loop::start(*clock, "stage", [log = context().log](const std::exception_ptr& failure) {
      log.fault("a call from the stage", failure);
    });
  auto work = [providers, service = std::move(service), call = std::move(call)]() -> task<> {
    co_await call(provider{
        std::make_shared<rpc::provider_hold>(service, co_await providers->acquire(service))});
  };
  auto done = [this, on_failure = std::move(on_failure)](const std::exception_ptr& failure) {
    --scenery_->open_calls;
    if (failure)
      on_failure(to_error(failure));
  };
  ++scenery_->open_calls;
  home->post([this, work = std::move(work), done = std::move(done)]() mutable {
    const fiber_ptr caller{
        new fiber{context().log.make_scope(loop::here(), "the stage"), "a call"}};
    caller->start(std::move(work), std::move(done));
  });
}

// -- faults -------------------------------------------------------------------------------------

std::uint64_t stage::random(std::uint64_t bound) {
  if (bound == 0)
    throw std::invalid_argument{"no number is below 0"};
  return next_random(scenery_->random_state) % bound;
}

void stage::after_steps(std::uint64_t count, callback action) {
  clock->at_step(clock->steps() + count, std::move(action));
}

void stage::fail(std::string_view unit, std::size_t instance) {
  caf::anon_send_exit(app.actor_of(unit, instance), caf::exit_reason::kill);
}

void stage::freeze(std::string_view unit, duration span, std::size_t instance) {
  const auto& actor = dynamic_cast<pinned_actor&>(
      *caf::actor_cast<caf::abstract_actor*>(app.actor_of(unit, instance)));
  clock->freeze(actor.home().name(), after(clock->now(), span));
}

void stage::set_discovery_reachable(bool reachable) {
  *scenery_->discovery_is_reachable = reachable;
}

// -- looking in ---------------------------------------------------------------------------------

std::vector<std::string> stage::states(std::string_view unit) const {
  std::vector<std::string> reached;
  for (const auto& each : transitions)
    if (each.unit == unit)
      reached.emplace_back(name_of(each.to));
  return reached;
}

std::vector<std::string> stage::logged(std::string_view part) const {
  std::vector<std::string> found;
  for (const auto& each : log)
    if (each.message.contains(part))
      found.push_back(each.message);
  return found;
}

std::uint64_t stage::seed() const noexcept {
  return scenery_->options.seed;
}

std::string stage::story() const {
  constexpr std::size_t most_lines = 200;
  std::string text;
  for (const auto& each : std::span{log}.last(std::min(log.size(), most_lines)))
    write_text_line(text, each, false);
  return text + fmt::format("That was step {}, at {}. To replay it, set TROUPE_SEED={}",
                            clock->steps(), format_duration(elapsed()), seed());
}

caf::actor_system& stage::system() const {
  return scenery_->actors.system();
}

app_context& stage::context() const {
  return app.running().context();
}

} // namespace troupe::test
