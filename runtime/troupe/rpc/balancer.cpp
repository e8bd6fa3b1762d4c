#include "troupe/rpc/balancer.hpp"

#include "troupe/core/task_group.hpp"
#include "troupe/core/wording.hpp"
#include "troupe/rpc/door.hpp"
#include "troupe/rpc/local_call.hpp"

#include <set>

namespace troupe::rpc {
namespace {

constexpr metric_definition calls_metric{metric_kind::counter, "troupe_rpc_calls_total",
                                         "RPC calls made, by the service called."};
constexpr metric_definition call_seconds{metric_kind::histogram, "troupe_rpc_call_duration_seconds",
                                         "From an RPC call to its end, with every attempt.",
                                         latency_buckets};
/// A call that kills its callee must not kill them all.
constexpr int max_lost_attempts = 3;
constexpr int cancelled_status = 499;
/// For what a link adds to its first request.
constexpr std::size_t frame_margin = 32;

} // namespace

/// One call, through all of its attempts.
class balancer::journey {
public:
  journey(balancer& owner, const outgoing& sent)
      : owner_(owner), sent_(sent), began_(owner.home_.now()), now_(began_) {
    ++owner_.calls_;
    const auto& context = request_context::current();
    const auto usual = owner.options_->timeout;
    deadline =
        std::min(context.deadline,
                 after(began_, sent.options ? sent.options->timeout.value_or(usual) : usual));
    if (context.trace) {
      trace_ =
          span{context.trace, fmt::format("{}/{}", owner.service_, sent.method), span_kind::client};
      trace_.set("rpc.system", "rpcx");
    }
  }

  journey(const journey&) = delete;
  journey& operator=(const journey&) = delete;

  ~journey() {
    --owner_.calls_;
    owner_.meter_.count(status_, owner_.home_.now() - began_);
  }

  bool admits(const target& candidate, const location& place) const {
    return (tried_.empty() || !std::ranges::contains(tried_, candidate)) &&
           (!sent_.options || place.has(sent_.options->labels));
  }

  /// Throws if the time is up. Call it again after any wait.
  void check_time(bool has_waited) {
    now_ = has_waited ? owner_.home_.now() : now_;
    if (now_ >= deadline)
      fail(lost_ > 0 ? too_late() : timed_out(about("was not called, since the time was up")));
  }

  /// It lasts until the next wait.
  frame request() {
    const auto& options = *owner_.options_;
    const auto& context = request_context::current();
    auto& block = owner_.metadata_;
    block.clear();
    if (sent_.options)
      for (const auto& [name, value] : sent_.options->metadata)
        add_metadata(block, name, value);
    // Nobody waits for a oneway call, so its handler has the callee's own time.
    if (!sent_.is_oneway && deadline != never) {
      const fmt::format_int left{
          std::chrono::ceil<std::chrono::milliseconds>(deadline - now_).count()};
      add_metadata(block, key::milliseconds_left, {left.data(), left.size()});
    }
    // Nobody would hear that a oneway call was sent away.
    if (has_alternative && !sent_.is_oneway)
      add_metadata(block, key::elsewhere, "");
    if (!options.token.empty())
      add_metadata(block, key::token, options.token.reveal());
    if (!context.id.text().empty())
      add_metadata(block, key::request_id, context.id.text());
    trace_.context().pass_on(
        [&](auto name, const auto& value) { add_metadata(block, name, value); });
    const frame made{.is_oneway = sent_.is_oneway,
                     .is_gzipped = options.gzip,
                     .format = sent_.argument.format,
                     .service = owner_.service_,
                     .method = sent_.method,
                     .metadata = block,
                     .body = sent_.argument.bytes};
    // The callee would close the connection, and fail the other calls on it.
    if (made.size() + frame_margin > options.max_frame.bytes)
      fail({41300, "the call is larger than " + format_byte_size(options.max_frame)});
    return made;
  }

  /// Returns whether the call has its reply; throws if it is not to be tried again.
  bool conclude(const target& asked, answer& outcome) {
    using enum answer::fate;
    if (outcome.end == replied && !outcome.failure) {
      status_ = 200;
      return true;
    }
    if (outcome.end == replied || outcome.end == late)
      fail(outcome.failure.value_or(too_late()));
    if (outcome.end == lost && (++lost_ == max_lost_attempts || sent_.retry == repeat::never))
      give_up();
    if (outcome.failure && outcome.failure->kind() == error_kind::overloaded)
      refusal_ = outcome.failure;
    tried_.push_back(asked);
    return false;
  }

  [[noreturn]] void give_up() {
    if (lost_ > 0)
      fail(outcome_unknown(about("lost its connection; the call may or may not have run")));
    const bool has_any = !owner_.doors_.empty() || !owner_.peers_.empty();
    fail(refusal_.value_or(unreachable(
        about(has_any ? "has no endpoint that can take the call" : "has no endpoint"))));
  }

  [[noreturn]] void fail(const error& cause) {
    status_ = cause.status();
    trace_.fail(std::to_string(cause.code()));
    throw error{cause};
  }

  std::string about(std::string_view what) const {
    return fmt::format("the service {} {}", quote(owner_.service_), what);
  }

  time_point deadline;
  /// Whether another endpoint could take the attempt that is being made.
  bool has_alternative = false;

private:
  error too_late() const {
    return outcome_unknown(unanswered_code,
                           about("did not answer in time; the call may or may not have run"));
  }

  balancer& owner_;
  const outgoing& sent_;
  time_point began_;
  time_point now_;
  span trace_;
  std::vector<target> tried_;
  std::optional<error> refusal_;
  int lost_ = 0;
  int status_ = cancelled_status;
};

balancer::balancer(std::string service, std::shared_ptr<const provider_options> options,
                   std::shared_ptr<const roll> places, logger log, metric_registry& metrics,
                   std::size_t writer)
    : service_(std::move(service)), options_(std::move(options)), places_(std::move(places)),
      log_(std::move(log)),
      meter_(metrics, {{}, writer}, calls_metric, call_seconds, {{"service", service_}}) {}

balancer::~balancer() {
  for (const auto& each : peers_)
    each->retire();
}

task<payload> balancer::call(std::shared_ptr<balancer> self, outgoing sent) {
  return travel(std::move(self), std::move(sent), {});
}

task<payload> balancer::travel(std::shared_ptr<balancer> self, outgoing sent, target only) {
  const auto state = co_await boost::asio::this_coro::cancellation_state;
  journey call{*self, sent};
  if (self->calls_ > self->options_->max_calls)
    call.fail(overloaded("overloaded: " + call.about("has too many calls waiting")));
  for (bool is_first = true;; is_first = false) {
    if (state.cancelled() != boost::asio::cancellation_type::none)
      co_await sleep_until(never);
    call.check_time(!is_first);
    const auto chosen = only == target{} ? self->choose(call) : is_first ? only : target{};
    answer outcome{answer::fate::unrun};
    if (chosen.local) {
      outcome = co_await call_through(chosen.local, call.request(), call.deadline);
    } else if (!chosen.remote) {
      call.give_up();
    } else {
      auto way = chosen.remote->open_link();
      if (!way) {
        way = co_await chosen.remote->connected(call.deadline);
        call.check_time(true);
      }
      if (way)
        outcome = co_await way->call(call.request(), call.deadline);
    }
    if (call.conclude(chosen, outcome))
      co_return std::move(outcome.reply);
  }
}

task<std::vector<broadcast_reply<payload>>> balancer::broadcast(std::shared_ptr<balancer> self,
                                                                outgoing sent) {
  self->refresh();
  const auto wanted = [&](const location& place) {
    return !sent.options || place.has(sent.options->labels);
  };
  std::vector<target> targets;
  if (const auto& doors = self->doors_; !doors.empty() && wanted(doors.front()->place))
    targets.push_back({.local = doors.front()});
  for (const auto& each : self->peers_)
    if (wanted(each->place))
      targets.push_back({.remote = each});

  std::vector<broadcast_reply<payload>> replies(targets.size());
  condition changed;
  task_group calls{fiber::of(co_await boost::asio::this_coro::executor), changed};
  for (std::size_t i = 0; i < targets.size(); ++i) {
    auto& [endpoint, reply] = replies[i];
    endpoint = targets[i].local ? "local" : targets[i].remote->place.address.text();
    calls.add("a broadcast", request_context::current())
        ->start([&, i]() -> task<> { reply = co_await travel(self, sent, targets[i]); },
                [&](const std::exception_ptr& failure) {
                  if (failure)
                    reply = to_error(failure);
                });
  }
  co_await calls.join();
  co_return replies;
}

void balancer::refresh() {
  const auto version = places_->version();
  if (std::exchange(version_, version) == version)
    return;
  auto [remote, local] = places_->read();
  doors_ = std::move(local);
  std::map<std::string, std::shared_ptr<peer>> old;
  for (auto& each : std::exchange(peers_, {}))
    old.emplace(each->place.address.text(), std::move(each));
  std::set<std::string> seen;
  for (auto& place : remote) {
    const auto name = place.address.text();
    if (place.is_own || place.weight == 0 || !seen.insert(name).second)
      continue;
    auto known = old.extract(name);
    peers_.push_back(known ? std::move(known.mapped())
                           : std::make_shared<peer>(place, options_, log_));
    peers_.back()->place = std::move(place);
  }
  for (const auto& [name, gone] : old)
    gone->retire();
}

/// A callee in this process comes first, unless it is between two instances.
balancer::target balancer::choose(journey& call) {
  refresh();
  call.has_alternative = false;
  if (auto serving = choose_door(call, true))
    return {.local = std::move(serving)};
  if (auto remote = choose_peer(call))
    return {.remote = std::move(remote)};
  return {.local = choose_door(call, false)};
}

std::shared_ptr<door> balancer::choose_door(const journey& call, bool serving) {
  for (const bool must_be_here : {true, false}) {
    for (std::size_t left = doors_.size(); left > 0; --left) {
      const auto& each = doors_[next_door_++ % doors_.size()];
      if ((!must_be_here || each->home.get() == &home_) && (!serving || each->is_serving) &&
          call.admits({.local = each}, each->place))
        return each;
    }
  }
  return nullptr;
}

/// Weighted turns that spread each endpoint's share evenly.
std::shared_ptr<peer> balancer::choose_peer(journey& call) {
  const std::shared_ptr<peer>* best = nullptr;
  std::int64_t total = 0;
  for (const auto& each : peers_) {
    if (each->is_aside() || !call.admits({.remote = each}, each->place))
      continue;
    const auto weight = static_cast<std::int64_t>(each->place.weight);
    call.has_alternative = total > 0;
    total += weight;
    each->credit += weight;
    if (best == nullptr || each->credit > (*best)->credit)
      best = &each;
  }
  if (best == nullptr)
    return nullptr;
  (*best)->credit -= total;
  return *best;
}

} // namespace troupe::rpc
