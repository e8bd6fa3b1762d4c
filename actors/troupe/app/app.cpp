#include "troupe/app/app.hpp"

#include "troupe/app/engine.hpp"
#include "troupe/app/process.hpp"
#include "troupe/core/text.hpp"
#include "troupe/core/wording.hpp"

namespace troupe {
namespace {

/// Has users' `done` run on the loop for callbacks, or a failure logged.
completion relayed(engine& running, std::string_view what, app::completion done) {
  return [&running, what, done = std::move(done)](const result<>& outcome) {
    if (done)
      running.call_back([done, outcome] { done(outcome); });
    else if (!outcome)
      running.context().log.error("{} failed: {}", what, outcome.error().message());
  };
}

} // namespace

struct app::setup {
  caf::actor_system* attached = nullptr;
  std::shared_ptr<platform> host;
  log_sink sink;
  catalog known;
  std::once_flag once;
  std::shared_ptr<engine> running;
};

app::app() : setup_(std::make_unique<setup>()) {}

app::app(caf::actor_system& system, std::shared_ptr<platform> host) : app() {
  setup_->attached = &system;
  setup_->host = std::move(host);
}

app::~app() {
  auto& made = setup_->running;
  if (!made)
    return;
  made->tell(msg::stop{"the app is being destroyed", notice::skip});
  try {
    made->wait();
  } catch (const error& failure) {
    made->context().log.error("the app was destroyed before it had stopped: {}", failure.message());
  }
  if (!made->is_spent())
    keep_forever(std::move(made));
}

app& app::add_type(std::string name, unit_type type) {
  if (!setup_->known.types.emplace(name, std::make_shared<unit_type>(std::move(type))).second)
    throw conflict(fmt::format("the type {} has been added already", quote(name)));
  return *this;
}

app& app::add_driver(std::string_view scheme, driver added) {
  setup_->known.drivers.insert_or_assign(ascii_lower(scheme), std::move(added));
  return *this;
}

app& app::add_remote(std::string_view table, std::function<std::unique_ptr<remote_config>()> make) {
  setup_->known.remotes.insert_or_assign(std::string{table}, std::move(make));
  return *this;
}

app& app::add_store(std::string_view scheme, discovery::store_maker make) {
  setup_->known.stores.insert_or_assign(ascii_lower(scheme), std::move(make));
  return *this;
}

app& app::add_grpc(grpc_port_maker make) {
  setup_->known.make_grpc = make;
  return *this;
}

app& app::log_to(log_sink sink) {
  if (setup_->running)
    throw conflict("log_to must come before the app is used in any way but add and use");
  setup_->sink = std::move(sink);
  return *this;
}

app& app::observe(std::function<void(const transition&)> observer) {
  running().observe(std::move(observer));
  return *this;
}

app& app::subscribe(const caf::actor& subscriber) {
  running().subscribe(subscriber);
  return *this;
}

int app::main(int argc, const char* const* argv) {
  return run_process({argv, static_cast<std::size_t>(argc)}, setup_->known,
                     [this]() -> engine& { return running(); });
}

void app::check(const config& source) const {
  loaded_config::load(source, setup_->known, loaded_config::fallback::none);
}

void app::start(const config& source) {
  auto layout = loaded_config::load(source, setup_->known, loaded_config::fallback::last_good_copy);
  running().await([&](completion done) { running().start(std::move(layout), std::move(done)); });
}

void app::request_start(const config& source, completion done) {
  const auto relay = relayed(running(), "start", std::move(done));
  try {
    running().start(
        loaded_config::load(source, setup_->known, loaded_config::fallback::last_good_copy), relay);
  } catch (const error& failure) {
    relay(failure);
  }
}

void app::install(const std::string& name, const std::optional<config>& table) {
  const auto spec = table ? read_unit(name, *table, setup_->known.types) : nullptr;
  running().await(
      [&](completion done) { running().tell(msg::install{name, spec, std::move(done)}); });
}

void app::request_install(const std::string& name, const std::optional<config>& table,
                          completion done) {
  const auto relay = relayed(running(), "install", std::move(done));
  try {
    running().tell(
        msg::install{name, table ? read_unit(name, *table, setup_->known.types) : nullptr, relay});
  } catch (const error& failure) {
    relay(failure);
  }
}

void app::uninstall(const std::string& name) {
  running().await([&](completion done) { running().tell(msg::uninstall{name, std::move(done)}); });
}

void app::request_uninstall(const std::string& name, completion done) {
  running().tell(msg::uninstall{name, relayed(running(), "uninstall", std::move(done))});
}

void app::reload(const std::optional<config>& replacement) {
  running().await([&](completion done) { running().reload(replacement, std::move(done)); });
}

void app::request_reload(const std::optional<config>& replacement, completion done) {
  running().reload(replacement, relayed(running(), "reload", std::move(done)));
}

outcome app::stop(std::string reason, notice warning) {
  running().refuse_own_loops();
  request_stop(std::move(reason), warning);
  return wait();
}

void app::request_stop(std::string reason, notice warning,
                       std::function<void(const outcome&)> done) {
  auto& made = running();
  if (done)
    made.when_stopped([&made, done = std::move(done)](const outcome& result) {
      made.call_back([done, result] { done(result); });
    });
  made.tell(msg::stop{std::move(reason), warning});
}

outcome app::wait() {
  return running().wait();
}

std::vector<unit_status> app::units() const {
  return running().context().board.units();
}

std::vector<component_status> app::components() const {
  return running().context().board.components();
}

std::optional<std::string> app::unready() const {
  return running().context().readiness.unready();
}

net::address app::address_of(std::string_view unit, protocol spoken) const {
  return running().context().directory.address_of(unit, spoken);
}

caf::actor app::actor_of(std::string_view unit, std::size_t instance) const {
  return running().context().directory.actor_of(unit, instance);
}

caf::actor app::monitor() const {
  return running().monitor();
}

caf::actor_system& app::system() const {
  return running().system();
}

engine& app::running() const {
  std::call_once(setup_->once, [this] {
    setup_->running = std::make_shared<engine>(setup_->attached, setup_->host, setup_->sink);
  });
  return *setup_->running;
}

} // namespace troupe
