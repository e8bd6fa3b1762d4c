#include "world.hpp"

namespace troupe::property {

world::world(std::uint64_t seed) : stage(test::stage_options{{seed}, 1 + seed % 3}) {
  is_calm = one_in(4);
  add_players(*this);
  config = fmt::format("shutdown = {{timeout = '{}', notice = '100ms'}}\nnode.listen = ':1'\n"
                       "runtime.fail_fast = {}\n",
                       format_duration(shutdown_timeout), one_in(10));
  if (has_discovery)
    config += "discovery = {url = 'etcd://memory', ttl = '1s', connect_timeout = '300ms'}\n";
  for (std::size_t i = 0; i < component_count; ++i)
    config += fmt::format("components.c{} = {{url = 'prop:', connect_timeout = '200ms', "
                          "optional = {}}}\n",
                          i, one_in(4));
  for (std::size_t i = 0; i < unit_count; ++i)
    config += unit_table(i);
}

/// Only the last unit may be a singleton or wait to be installed, since none needs that one.
std::string world::unit_table(std::size_t number) {
  const auto name = fmt::format("u{}", number);
  auto& needed = needs[name];
  for (std::size_t other = 0; other < number; ++other)
    if (one_in(3))
      needed.push_back(fmt::format("u{}", other));
  uses[name] = {needed.begin(), needed.end()};
  const bool is_last = number + 1 == unit_count;
  const bool is_singleton = is_last && has_discovery;
  const bool is_service = !one_in(4);
  const auto instances = is_singleton ? 1 : pick({1, 1, 2, 3});
  const bool is_optional = one_in(5);
  const auto* restart = pick({"on_failure", "on_failure", "always", "never"});
  return fmt::format(
      "[{}.{}]\ntype = 'player'\nneeds = {}\ninstances = {}\noptional = {}\nrestart = '{}'\n"
      "singleton = {}\nautostart = {}\nstart_timeout = '400ms'\nready_timeout = '100ms'\n{}"
      "settings.version = VERSION\n",
      is_service ? "services" : "workers", name, json::encode(needed), instances, is_optional,
      restart, is_singleton, !is_last || !one_in(3),
      is_service
          ? "http = {listen = ':1', limits = {request_timeout = '900ms', max_requests = 8}}\n"
          : "");
}

std::string world::settings_table() {
  auto text = config;
  for (std::size_t at = 0; (at = text.find("VERSION", at)) != std::string::npos;)
    text.replace(at, 7, std::to_string(stage.random(3)));
  return text;
}

void world::play() {
  const auto started = stage.request_start(config::text(settings_table()));
  if (one_in(3))
    stage.after_steps(stage.random(300), [this] { stop(); });
  for (auto left = stage.random(30); left > 0 && !ended; --left) {
    pass_time();
    disturb();
  }
  stop();
  for (auto left = stage.random(8); left > 0 && !ended; --left) {
    pass_time();
    disturb();
  }
  stage.clock->run_until([this] { return ended.has_value(); });
  // Loops that were frozen get their turn, and calls their deadlines.
  stage.clock->calm();
  stage.advance(1min);
  if (!started.is_done())
    complaints.emplace_back("answers: the start has no outcome");
}

void world::pass_time() {
  if (one_in(3))
    stage.advance(pick<duration>({1ms, 10ms, 100ms, 300ms}));
  const auto limit = stage.clock->now() + 300ms;
  for (auto left = stage.random(pick({1, 10, 100})); left > 0 && stage.clock->step(limit); --left) {
  }
}

void world::disturb() {
  const auto unit = any_unit();
  const auto choice = stage.random(16);
  if (choice < 6) {
    const auto id = new_id();
    const auto* route = pick({"plain", "slow", "slow", "stream", "relay"});
    requests.push_back({unit, id, stage.send(unit, {.url = fmt::format("/{}/{}", route, id)})});
  } else if (choice < 8) {
    const auto id = new_id();
    calls.push_back({id, stage.request_call<std::size_t>(unit, "work", id)});
  } else if (choice < 9) {
    stage.app.request_install(unit, std::nullopt, order());
  } else if (choice < 10) {
    const auto table = fmt::format("type = 'player'\nneeds = {}\nstart_timeout = '400ms'",
                                   one_in(2) && !has_discovery ? "['" + unit + "']" : "[]");
    stage.app.request_install(pick({"x0", "x1"}), config::text(table), order());
  } else if (choice < 11) {
    stage.app.request_uninstall(pick<std::string>({unit, unit, "x0", "x1"}), order());
  } else if (choice < 12) {
    stage.app.request_reload(config::text(misfortune() ? "= malformed" : settings_table()),
                             order());
  } else if (!is_calm) {
    cause_fault();
  }
}

void world::cause_fault() {
  try {
    if (one_in(2))
      stage.fail(any_unit(), stage.random(2));
    else if (one_in(3))
      stage.set_discovery_reachable(one_in(3));
    else if (one_in(3))
      stage.clock->freeze(pick({"components", "config"}), stage.clock->now() + any_time());
    else
      stage.freeze(any_unit(), one_in(8) ? duration::max() : any_time());
  } catch (const error& failure) {
    if (failure.kind() != error_kind::not_found)
      throw;
  }
}

void world::stop() {
  auto& count = told.emplace_back(0);
  stage.app.request_stop("the play is over", one_in(2) ? notice::give : notice::skip,
                         [this, &count](const outcome& result) {
                           ++count;
                           ended = result;
                         });
}

app::completion world::order() {
  return [&count = told.emplace_back(0)](const result<>&) { ++count; };
}

} // namespace troupe::property
