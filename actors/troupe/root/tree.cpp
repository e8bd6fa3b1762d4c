#include "troupe/root/tree.hpp"

#include "troupe/component/component_actor.hpp"
#include "troupe/core/wording.hpp"

namespace troupe {
namespace {

constexpr duration progress_period = std::chrono::seconds{1};

std::vector<std::string> names_on(const roster& units, const loop& home, bool optional_too) {
  std::vector<std::string> names;
  for (const auto& [unit, slot] : units.live())
    if (&slot->home == &home && (optional_too || !unit->spec().optional) &&
        (names.empty() || names.back() != unit->spec().name))
      names.push_back(unit->spec().name);
  return names;
}

/// What an instance is being awaited for; empty if it is not.
std::string awaited_step(const supervisor& unit, const supervisor::slot& slot, const roster& all) {
  if (!slot.step.empty())
    return slot.step;
  if (slot.retired || slot.now == state::stopping)
    return "stopping";
  if (slot.now == state::pending)
    return unit.spec().singleton ? "" : "running startup";
  if (all.is_retiring())
    return "serving the units that need it";
  return slot.awaits_needs && (!slot.settled || slot.has_been_ready)
             ? "waiting for " + (all.awaits_discovery() ? "discovery" : brief(unit.spec().needs))
             : "";
}

} // namespace

tree::tree(pinned_actor& root, std::shared_ptr<app_context> app, caf::actor monitor,
           std::shared_ptr<const plan> layout, roster::stop_handler on_stop)
    : root(root), app(std::move(app)), layout(std::move(layout)),
      membership(root.home(), this->app, *this->layout),
      units(root, this->app, this->layout, std::move(on_stop), changed),
      watchdog(this->app, [this](const loop& stuck) { return names_on(units, stuck, false); }),
      monitor(std::move(monitor)), progress_(root.home(), [this] { report_progress(); }) {
  root.monitor(this->monitor);
  units.on_awaiting = [this] { watch_progress(); };
}

void tree::start(completion done) {
  if (layout->trace.otlp) {
    exporter = otlp::exporter::start(app->loops.traces(), app->host, layout->trace, app->log);
    app->tracer = exporter->spans();
  }
  for (const auto& spec : layout->components) {
    const auto actor = spawn_component(root.home_system(), app, root.handle(), spec);
    root.monitor(actor);
    components.emplace(actor.id(), actor);
    app->directory.add_component(spec.config.name, actor);
    app->board.list_component(spec.config.name);
  }
  app->make_grpc = layout->make_grpc;
  membership.join(layout->discovery,
                  [this](const troupe::result<>& outcome) { units.on_discovery(outcome); });
  units.start(std::move(done));
  app->readiness.clear({readiness::source::app, {}});
}

void tree::on_moved(caf::actor_id sender, msg::moved news) {
  // Code that was stuck has returned, or had just sent this.
  if (!abandoned_.empty() &&
      abandoned_.contains({std::string{news.what.owner()}, news.what.instance}))
    return;
  app->board.apply(news.what);
  membership.note_transition();
  if (const auto where = units.find(sender)) {
    watch_progress();
    units.on_moved(*where, news);
  }
  note(std::move(news.what));
}

void tree::on_stepped(caf::actor_id sender, msg::stepped news) {
  const auto where = units.find(sender);
  if (where && std::exchange(where->slot->step, news.what.step) != news.what.step)
    note(std::move(news.what));
}

void tree::note(history::event happened) {
  if (unreported_.empty())
    root.send(root.handle(), msg::report_events{});
  unreported_.push_back(std::move(happened));
}

void tree::report_events() {
  if (!unreported_.empty())
    root.send(monitor, msg::events{std::exchange(unreported_, {})});
}

void tree::on_mishap(caf::actor_id sender, const msg::mishap& news) {
  const auto where = units.find(sender);
  if (where)
    units.on_mishap(*where, news.text);
  const bool harmless = where && where->unit->spec().optional && news.status == exit_status::failed;
  if (app->readiness.leaving && !harmless)
    record(news.status, news.text);
}

void tree::on_down(caf::actor_id ended) {
  if (const auto where = units.find(ended))
    units.on_gone(*where);
  else if (monitor && ended == monitor.id())
    monitor = nullptr;
  components.erase(ended);
  changed.notify();
}

void tree::abandon(loop& stuck) {
  const auto names = names_on(units, stuck, true);
  if (names.empty())
    return;
  const auto where = watchdog::describe(stuck);
  overrun(fmt::format("abandoned {}: stuck on {}", fmt::join(names, ", "), where));
  for (const auto& place : units.live()) {
    if (&place.slot->home != &stuck)
      continue;
    for (auto& move : app->board.moves_to_stop(place.unit->spec().name, place.slot->index)) {
      move.time = app->host->wall();
      move.reason = "abandoned: stuck on " + where;
      log_transition(app->log, move);
      app->board.apply(move);
      note(std::move(move));
    }
    for (const auto& [id, component] : components)
      root.send(component, msg::release{place.slot->actor.address()});
    abandoned_.emplace(place.unit->spec().name, place.slot->index);
    keep_forever(std::make_shared<caf::actor>(place.slot->actor));
    units.on_gone(place);
  }
}

void tree::overrun(std::string problem) {
  app->log.error({{"event", "overrun"}}, "{}", problem);
  record(exit_status::abandoned, std::move(problem));
}

void tree::record(exit_status status, std::string problem) {
  result.status = std::max(result.status, status);
  result.problems.push_back(std::move(problem));
}

void tree::watch_progress() {
  if (!progress_.is_set())
    progress_.set(root.home().now() + progress_period);
}

void tree::report_progress() {
  std::vector<std::string> awaited;
  for (const auto& [unit, slot] : units.live())
    if (const auto step = awaited_step(*unit, *slot, units); !step.empty())
      awaited.push_back(fmt::format("{}{} ({})", unit->spec().name,
                                    unit->slots().size() > 1 ? fmt::format("#{}", slot->index) : "",
                                    step));
  if (awaited.empty())
    return;
  app->log.info({{"event", "progress"}}, "waiting for {}", brief(awaited));
  watch_progress();
}

} // namespace troupe
