#include "troupe/discovery/cluster.hpp"

#include "troupe/codec/json_parser.hpp"
#include "troupe/discovery/keys.hpp"

namespace troupe::discovery {
namespace {

std::optional<rpc::location> location_in(std::string_view where, const std::string& value) {
  if (where.starts_with(keys::protocol))
    where.remove_prefix(keys::protocol.size());
  const auto address = net::address::parse(where);
  if (!address || address->is_wildcard())
    return std::nullopt;
  rpc::location made{*address};
  made.read_query(value);
  return made.has({{"state", "inactive"}}) ? std::nullopt : std::optional{std::move(made)};
}

} // namespace

struct cluster::session {
  session(cluster& owner, loop& home, options given, std::function<void(const result<>&)> tell)
      : settings(std::move(given)), first_outcome(std::move(tell)), kept(settings.make_store()),
        running(owner.log_.make_scope(home, owner.log_.unit()), ended),
        patience(home,
                 [this] {
                   first_outcome(unreachable(fmt::format("discovery was unreachable for {}: {}",
                                                         format_duration(settings.connect_timeout),
                                                         failure.value_or("no answer"))));
                 }),
        leniency(home, [&owner] {
          const std::lock_guard lock{owner.mutex_};
          owner.is_lenient_ = false;
          owner.doubtful_.clear();
          owner.refresh_rolls();
        }) {}

  options settings;
  /// Empty once it has connected.
  std::function<void(const result<>&)> first_outcome;
  std::unique_ptr<store> kept;
  /// Since it was last connected.
  std::optional<std::string> failure;
  condition ended;
  task_group running;
  timer patience;
  timer leniency;
};

cluster::cluster(std::string id, logger log, std::function<node_record()> describe)
    : id_(std::move(id)), log_(std::move(log)), describe_(std::move(describe)) {}

// -- the session --------------------------------------------------------------------------------

void cluster::connect(loop& home, options given,
                      std::function<void(const result<>&)> first_outcome) {
  const std::lock_guard lock{mutex_};
  home_ = home.shared_from_this();
  own_host_ = given.advertise;
  home.post([this, self = shared_from_this(), &home, given = std::move(given),
             first_outcome = std::move(first_outcome)] {
    session_ = std::make_shared<session>(*this, home, given, first_outcome);
    session_->patience.set(after(home.now(), given.connect_timeout));
    session_->running.spawn("discovery", [this] { return session_->kept->run(*this); });
  });
}

void cluster::disconnect(time_point deadline, callback done) {
  const auto end = [this, deadline]() -> task<> {
    auto& ending = *session_;
    ending.patience.cancel();
    co_await ending.running.end_by(never);
    ending.running.spawn(
        "leaving discovery", [&] { return ending.kept->leave(); },
        [this](const std::exception_ptr& failure) {
          if (failure)
            log_.warn("cannot leave, so this process stays listed until its ttl has passed: {}",
                      is_cancellation(failure) ? "no answer" : to_error(failure).message());
          else
            log_.info({{"event", "disconnected"}}, "disconnected");
        });
    co_await ending.ended.until([&] { return ending.running.empty(); }, deadline);
    co_await ending.running.end_by(never);
  };
  const std::lock_guard lock{mutex_};
  std::exchange(home_, nullptr)
      ->post([this, self = shared_from_this(), end, done = std::move(done)]() mutable {
        const fiber_ptr ending{
            new fiber{log_.make_scope(loop::here(), log_.unit()), "disconnecting"}};
        ending->start(end, [this, self, done = std::move(done)](const std::exception_ptr&) {
          session_.reset();
          done();
        });
      });
}

void cluster::on_connected(std::string own_host) {
  {
    const std::lock_guard lock{mutex_};
    if (own_host_.empty())
      own_host_ = std::move(own_host);
  }
  log_.info({{"event", "connected"}}, "connected");
  session_->failure.reset();
  session_->patience.cancel();
  session_->leniency.set(loop::here().now() + session_->settings.ttl);
  if (const auto tell = std::exchange(session_->first_outcome, {}))
    tell({});
}

void cluster::on_failure(const error& cause) {
  if (!std::exchange(session_->failure, cause.message()))
    log_.warn({{"event", "down"}}, "is not answering: {}", cause.message());
  session_->leniency.cancel();
  if (session_->first_outcome && cause.kind() == error_kind::unauthorized)
    session_->first_outcome(unauthorized("discovery cannot connect: " + cause.message()));
  const std::lock_guard lock{mutex_};
  is_lenient_ = true;
}

void cluster::wake_store() const {
  if (home_)
    home_->post(
        [self = std::const_pointer_cast<cluster>(shared_from_this())] { self->changed.notify(); });
}

// -- what this process tells --------------------------------------------------------------------

void cluster::begin_leaving() {
  const std::lock_guard lock{mutex_};
  is_leaving_ = true;
  wake_store();
}

void cluster::note_change() {
  const std::lock_guard lock{mutex_};
  wake_store();
}

registration cluster::until_dropped(unique_function<void(cluster&)> undo) {
  wake_store();
  return {this, [self = shared_from_this(), undo = std::move(undo)](const void*) {
            const std::lock_guard lock{self->mutex_};
            undo(*self);
            self->wake_store();
          }};
}

registration cluster::advertise(const std::string& service, const rpc::location& place) {
  const std::lock_guard lock{mutex_};
  adverts_.emplace(++registrations_, advert{service, place});
  return until_dropped([number = registrations_](cluster& self) { self.adverts_.erase(number); });
}

registration cluster::stand(const std::string& name, std::shared_ptr<term> candidate) {
  const std::lock_guard lock{mutex_};
  auto key = fmt::format("{}{}-{}", keys::election(name), id_, ++registrations_);
  elections_.stand(key, name, std::move(candidate));
  return until_dropped([key = std::move(key)](cluster& self) { self.elections_.withdraw(key); });
}

net::address cluster::public_address(net::address bound) const {
  if (bound.is_wildcard())
    bound.host = own_host_.empty() ? "127.0.0.1" : own_host_;
  return bound;
}

/// A singleton stays listed through the notice, since nobody else can take its calls.
bool cluster::is_listed(const std::string& service) const {
  return !is_leaving_ || elections_.has_bid_for(service);
}

node_record cluster::own_record() const {
  auto record = describe_();
  const std::lock_guard lock{mutex_};
  record.id = id_;
  record.leaving = is_leaving_;
  if (const auto bound = net::address::parse(record.address))
    record.address = public_address(*bound).text();
  return record;
}

std::map<std::string, std::string> cluster::wanted() const {
  std::map<std::string, std::string> all;
  if (session_->settings.lists_node)
    all.emplace(std::string{keys::nodes} + id_, json::encode(own_record()));
  const std::lock_guard lock{mutex_};
  for (auto& key : elections_.keys(is_leaving_))
    all.emplace(std::move(key), id_);
  for (const auto& [number, each] : adverts_)
    if (is_listed(each.service))
      all.emplace(fmt::format("{}/{}{}", each.service, keys::protocol,
                              public_address(each.place.address).text()),
                  each.place.query());
  return all;
}

// -- what it hears ------------------------------------------------------------------------------

void cluster::on_listed(entries all) {
  const std::lock_guard lock{mutex_};
  seen_.swap(all);
  if (is_lenient_)
    doubtful_.merge(all);
  std::erase_if(doubtful_, [this](const auto& each) { return seen_.contains(each.first); });
  refresh_rolls();
  elections_.count_votes(seen_, is_leaving_);
}

void cluster::on_changed(std::string key, std::optional<entry> now) {
  const std::lock_guard lock{mutex_};
  doubtful_.erase(key);
  if (now)
    seen_[key] = std::move(*now);
  else if (auto gone = seen_.extract(key); gone && is_lenient_)
    doubtful_.insert(std::move(gone));
  refresh_roll(key.substr(0, key.find('/')));
  if (key.starts_with(keys::elections))
    elections_.count_votes(seen_, is_leaving_);
}

void cluster::on_lease(std::int64_t lease, time_point since, duration ttl) {
  const std::lock_guard lock{mutex_};
  elections_.renew(lease, since, ttl);
  elections_.count_votes(seen_, is_leaving_);
}

std::vector<rpc::location> cluster::locations(const std::string& service) const {
  std::vector<rpc::location> found;
  for (const auto* known : {&seen_, &doubtful_}) {
    for (const auto& [key, each] : keys::under(*known, service + "/")) {
      if (auto place = location_in(std::string_view{key}.substr(service.size() + 1), each.value)) {
        place->is_own = elections_.is_own(each);
        found.push_back(std::move(*place));
      }
    }
  }
  return found;
}

void cluster::refresh_roll(const std::string& service) {
  const auto found = rolls_.find(service);
  if (const auto held = found != rolls_.end() ? found->second.lock() : nullptr)
    held->change([&](auto& places) { places.remote = locations(service); });
}

void cluster::refresh_rolls() {
  std::erase_if(rolls_, [](const auto& each) { return each.second.expired(); });
  for (const auto& [service, held] : rolls_)
    refresh_roll(service);
}

std::shared_ptr<rpc::roll> cluster::roll_of(const std::string& service) {
  const std::lock_guard lock{mutex_};
  auto held = rolls_[service].lock();
  if (!held) {
    rolls_[service] = held = std::make_shared<rpc::roll>();
    refresh_roll(service);
  }
  return held;
}

std::vector<rpc::location> cluster::endpoints(const std::string& service) const {
  const std::lock_guard lock{mutex_};
  auto found = locations(service);
  std::erase_if(found, [](const auto& each) { return each.is_own; });
  for (const auto& [number, each] : adverts_) {
    auto place = each.place;
    place.address = public_address(place.address);
    place.is_own = true;
    if (each.service == service && is_listed(service) && !std::ranges::contains(found, place))
      found.push_back(std::move(place));
  }
  return found;
}

std::vector<node_record> cluster::nodes() const {
  std::vector found{own_record()};
  const std::lock_guard lock{mutex_};
  for (const auto& [key, each] : keys::under(seen_, std::string{keys::nodes})) {
    try {
      if (auto other = json::decode<node_record>(each.value); other.id != id_)
        found.push_back(std::move(other));
    } catch (const error&) { // NOLINT(bugprone-empty-catch): it is no Troupe's
    }
  }
  return found;
}

} // namespace troupe::discovery
