#include "troupe/root/roster.hpp"

#include "troupe/core/usable_cores.hpp"
#include "troupe/core/wording.hpp"

namespace troupe {
namespace {

/// A socket from the service manager belongs to a name, whichever unit has that.
unit_spec_ptr with_socket_of(const unit_spec& configured, unit_spec_ptr spec) {
  if (!configured.http || !configured.http->inherited || spec->kind != unit_kind::service)
    return spec;
  return spec->with_socket(configured.http->inherited);
}

void forget_user(stop_order::user_map& users, const std::vector<std::string>& used,
                 const std::string& user) {
  for (const auto& name : used)
    if (const auto found = users.find(name);
        found != users.end() && found->second.erase(user) > 0 && found->second.empty())
      users.erase(found);
}

} // namespace

roster::roster(pinned_actor& root, std::shared_ptr<app_context> app,
               std::shared_ptr<const plan> layout, stop_handler on_stop, condition& changed)
    : root_(root), app_(std::move(app)), plan_(std::move(layout)), on_stop_(std::move(on_stop)),
      changed_(changed),
      threads_(plan_->runtime.threads > 0 ? plan_->runtime.threads : usable_cores()) {}

// -- starting -----------------------------------------------------------------------------------

void roster::start(completion done) {
  std::set<std::string> essential;
  node_ = supervise(std::make_shared<unit_spec>(node_spec(plan_->node, app_, plan_->types, *this)),
                    false);
  for (const auto& spec : plan_->units) {
    configured_.emplace(spec->name, spec);
    if (!spec->autostart)
      continue;
    add(spec, true);
    if (!spec->optional)
      essential.insert(spec->name);
  }
  rules_ = {std::move(essential), plan_->runtime.fail_fast, std::move(done)};
  node_->start();
}

void roster::on_node_health() {
  if (const auto& failure = node_->start_failure()) {
    rules_.give_up(node_->cannot_start(*failure));
    escalate("the node cannot start");
  } else if (!std::exchange(launched_, true) && !closed_) {
    for (auto& [name, each] : units_)
      if (!each.unit->is_retiring())
        each.unit->start();
    rules_.conclude();
  }
}

void roster::on_discovery(const result<>& outcome) {
  discovery_ = outcome;
  if (!next_order_)
    for (auto& [name, each] : units_)
      each.unit->admit();
}

std::unique_ptr<supervisor> roster::supervise(unit_spec_ptr spec, bool configured) {
  const bool is_node = spec->kind == unit_kind::node;
  const placement common{app_, root_.handle(), std::move(spec), plan_->shutdown.timeout};
  auto made = std::make_unique<supervisor>(
      root_, static_cast<listener&>(*this), common, configured,
      [&]() -> loop& { return is_node ? root_.home() : app_->loops.deal(threads_); });
  for (auto& slot : made->slots())
    places_.emplace(slot.actor.id(), place{made.get(), &slot});
  return made;
}

roster::entry& roster::add(unit_spec_ptr spec, bool configured) {
  for (const auto& need : spec->needs)
    dependents_[need].insert(spec->name);
  ++live_units_;
  auto& added = units_[spec->name];
  added.unit = supervise(std::move(spec), configured);
  return added;
}

std::optional<msg::begin> roster::admission(const supervisor& asking) {
  if (&asking != node_.get() && awaits_discovery())
    return discovery_ ? std::optional{msg::begin{discovery_->error()}} : std::nullopt;
  std::optional<msg::begin> verdict = msg::begin{};
  for (const auto& name : asking.spec().needs) {
    const auto& need = *units_.at(name).unit;
    if (need.is_available())
      continue;
    const auto failure = [&] {
      const auto& cause = need.start_failure();
      return fmt::format("it needs {}, which has failed{}", name,
                         cause ? ": " + cause->message() : "");
    };
    if (need.is_lost())
      return msg::begin{unavailable(failure())};
    if (need.start_failure())
      verdict = msg::begin{unreachable(failure())};
    else if (verdict && !verdict->refusal)
      verdict.reset();
  }
  return verdict;
}

void roster::on_health(supervisor& changed) {
  if (&changed == node_.get()) {
    on_node_health();
    return;
  }
  const auto& name = changed.spec().name;
  if (const auto found = dependents_.find(name); found != dependents_.end() && !next_order_)
    for (const auto& dependent : found->second)
      units_.at(dependent).unit->admit();
  // A failed install is reported once its port is free again.
  if (auto& installed = units_.at(name).installed;
      installed && !changed.start_failure() && changed.is_settled())
    std::exchange(installed, {})({});
  if (changed.is_configured() && !changed.spec().optional)
    if (auto reason = rules_.on_health(changed))
      escalate(std::move(*reason));
}

void roster::on_exhausted(supervisor& failed) {
  if (!failed.spec().optional)
    escalate(failed.spec().name + " has used up its restarts");
}

void roster::on_overdue(supervisor& late, const error& cause) {
  const auto found = units_.find(late.spec().name);
  if (found == units_.end())
    return;
  if (const auto done = std::exchange(found->second.installed, {}))
    done(late.cannot_start(late.start_failure().value_or(cause)));
  for (const auto& done : std::exchange(found->second.uninstalled, {}))
    done(timed_out(fmt::format("{} is still installed: {}", late.spec().name, cause.message())));
}

void roster::escalate(std::string reason) {
  // During a notice, that would only end it early.
  if (!closed_)
    on_stop_(std::move(reason), notice::skip);
}

// -- installing ---------------------------------------------------------------------------------

void roster::install(const std::string& name, unit_spec_ptr spec, completion done) {
  if (const auto configured = configured_.find(name); configured != configured_.end())
    spec = spec ? with_socket_of(*configured->second, std::move(spec)) : configured->second;
  const auto verdict = spec
                           ? check_install(*spec)
                           : not_found(fmt::format("the config has no unit named {}", quote(name)));
  if (!verdict) {
    done(verdict);
    return;
  }
  // The process is not ready in between a unit that has failed and its successor.
  const readiness::subject change{readiness::source::app, name};
  const bool replaces = units_.contains(name);
  if (replaces && !spec->optional)
    app_->readiness.set(change, name + " is starting");
  if (replaces)
    remove(name);
  auto& added = add(std::move(spec), false);
  if (replaces)
    app_->readiness.clear(change);
  added.installed = std::move(done);
  on_awaiting();
  if (launched_)
    added.unit->start();
}

result<> roster::check_install(const unit_spec& spec) const {
  if (closed_)
    return *closed_;
  if (const auto old = units_.find(spec.name); old != units_.end() && !old->second.unit->is_gone())
    return conflict(fmt::format("a unit named {} is installed already", quote(spec.name)));
  for (const auto& name : spec.needs) {
    const auto need = units_.find(name);
    if (need == units_.end() || name == spec.name || need->second.unit->is_retiring())
      return invalid(fmt::format("{} needs {}, but no unit of that name is installed", spec.name,
                                 quote(name)));
    if (need->second.unit->spec().singleton)
      return invalid(fmt::format("{} needs {}, which is a singleton and may be running elsewhere",
                                 spec.name, quote(name)));
  }
  if (const auto lack = plan_->lack_of(spec))
    return invalid(fmt::format("{} {}", lack->first, lack->second));
  if (spec.singleton && dependents_.contains(spec.name))
    return invalid(fmt::format("{} cannot be a singleton, since {} need(s) it", spec.name,
                               brief(dependents_.at(spec.name))));
  // One that has failed may have left units that need it.
  if (dependents_.contains(spec.name) && depends_on(spec, spec.name))
    return invalid(fmt::format("the needs of {0} close a cycle: {1} still need(s) {0}", spec.name,
                               brief(dependents_.at(spec.name))));
  return {};
}

bool roster::depends_on(const unit_spec& spec, const std::string& name) const {
  std::set<std::string_view> seen;
  for (std::vector open{&spec}; !open.empty();) {
    const auto& needs = open.back()->needs;
    open.pop_back();
    for (const auto& need : needs)
      if (const auto found = units_.find(need); seen.insert(need).second && found != units_.end())
        open.push_back(&found->second.unit->spec());
  }
  return seen.contains(name);
}

void roster::uninstall(const std::string& name, completion done) {
  const auto found = units_.find(name);
  const auto needed = dependents_.find(name);
  if (closed_) {
    done(*closed_);
  } else if (found == units_.end()) {
    done(not_found(fmt::format("no unit named {} is installed", quote(name))));
  } else if (needed != dependents_.end()) {
    done(conflict(fmt::format("{} is needed by {}, which must be uninstalled first", name,
                              brief(needed->second))));
  } else if (auto& leaving = found->second; leaving.unit->is_gone()) {
    remove(name);
    done({});
  } else {
    const auto now = root_.home().now();
    on_awaiting();
    leaving.is_leaving = true;
    leaving.uninstalled.push_back(std::move(done));
    leaving.unit->retire({"uninstalled", now, after(now, plan_->shutdown.timeout)});
    leaving.unit->withdraw();
  }
}

void roster::remove(const std::string& name) {
  const auto leaving = units_.extract(name);
  auto& unit = *leaving.mapped().unit;
  unit.withdraw();
  app_->board.unlist(leaving.key());
  app_->metrics.drop_unit(leaving.key());
  rules_.on_removed(leaving.key());
}

std::vector<std::string> roster::resettle(const plan& fresh) {
  std::vector<std::string> changed;
  for (const auto& wanted : fresh.units) {
    const auto known = configured_.find(wanted->name);
    if (known == configured_.end() || known->second->type != wanted->type ||
        known->second->has_settings_of(*wanted))
      continue;
    auto updated = std::make_shared<unit_spec>(*known->second);
    updated->settings = wanted->settings;
    updated->given_settings = wanted->given_settings;
    // One of that name that was installed with a table of its own is not the config's.
    if (const auto running = units_.find(wanted->name);
        running != units_.end() && running->second.unit->shared_spec() == known->second)
      running->second.unit->resettle(updated);
    known->second = std::move(updated);
    changed.push_back(wanted->name);
  }
  return changed;
}

// -- stopping -----------------------------------------------------------------------------------

void roster::close(const std::string& reason) {
  closed_ = unavailable("the app is stopping: " + reason);
  rules_.give_up(*closed_);
}

void roster::retire_in_order(unique_function<msg::retire()> order) {
  next_order_ = std::move(order);
  std::vector<std::string> names;
  for (auto& [name, each] : units_)
    if (!each.unit->is_gone())
      names.push_back(name);
  retire_now(next_order_(), true);
  retire_groups(
      stop_order_
          .emplace(std::move(names),
                   std::initializer_list<const stop_order::user_map*>{&dependents_, &callers_})
          .first());
}

void roster::retire_groups(const std::vector<const stop_order::group*>& free) {
  auto order = next_order_();
  for (const auto* each : free) {
    order.cycle = each->is_cycle ? std::make_shared<char>() : nullptr;
    for (const auto& name : each->members)
      if (const auto found = units_.find(name); found != units_.end())
        found->second.unit->retire(order);
  }
}

void roster::retire_now(const msg::retire& order, bool again) {
  for (auto& [name, each] : units_)
    if (!again || each.unit->is_retiring())
      each.unit->retire(order);
}

void roster::on_gone(place where) {
  places_.erase(where.slot->actor.id());
  where.unit->on_gone(*where.slot);
  if (where.unit->is_gone() && where.unit != node_.get())
    on_unit_gone(*where.unit);
  changed_.notify();
}

void roster::on_unit_gone(supervisor& unit) {
  --live_units_;
  const auto name = unit.spec().name;
  auto& ended = units_.at(name);
  forget_user(dependents_, unit.spec().needs, name);
  forget_user(callers_, std::exchange(ended.callees, {}), name);
  if (stop_order_)
    retire_groups(stop_order_->after(name));
  const auto installed = std::exchange(ended.installed, {});
  const auto cause = unit.cannot_start(
      unit.start_failure().value_or(closed_.value_or(unavailable("it was uninstalled"))));
  const auto uninstalled = std::exchange(ended.uninstalled, {});
  const auto outcome = ended.mishap ? result<>{*ended.mishap} : result<>{};
  if (ended.is_leaving)
    remove(name);
  if (installed)
    installed(cause);
  for (const auto& done : uninstalled)
    done(outcome);
}

// -- watching -----------------------------------------------------------------------------------

std::optional<roster::place> roster::find(caf::actor_id actor) const {
  const auto found = places_.find(actor);
  return found != places_.end() ? std::optional{found->second} : std::nullopt;
}

void roster::on_moved(place where, const msg::moved& news) {
  has_served_ |= news.what.to == state::ready && news.what.kind == unit_kind::service;
  where.unit->on_moved(*where.slot, news);
}

void roster::on_calls(place where, const std::string& service) {
  if (const auto& caller = where.unit->spec().name; callers_[service].insert(caller).second)
    units_.at(caller).callees.push_back(service);
}

void roster::on_mishap(place where, const std::string& text) {
  const auto found = units_.find(where.unit->spec().name);
  if (found != units_.end() && !found->second.uninstalled.empty() && !found->second.mishap)
    found->second.mishap = internal("uninstalled, but not cleanly: " + text);
}

std::vector<roster::place> roster::live() const {
  std::vector<place> found;
  for (const auto& [name, each] : units_)
    for (auto& slot : each.unit->slots())
      if (!slot.gone)
        found.push_back({each.unit.get(), &slot});
  return found;
}

std::vector<std::string> roster::failures() const {
  std::vector<std::string> found;
  const auto add = [&](const supervisor& unit) {
    const auto failed = std::ranges::find_if(
        unit.slots(), [](const auto& slot) { return slot.failure != nullptr; });
    if (failed != unit.slots().end() && !unit.spec().optional)
      found.push_back(fmt::format("{}: {}", unit.spec().name, failed->failure->message()));
  };
  if (node_)
    add(*node_);
  for (const auto& [name, each] : units_)
    add(*each.unit);
  return found;
}

} // namespace troupe
