#include "troupe/backend/stock.hpp"

#include "troupe/backend/lane.hpp"

#include <algorithm>

namespace troupe::backend {
namespace {

constexpr duration longest_idle = std::chrono::minutes{1};
constexpr metric_definition connections_metric{metric_kind::gauge, "troupe_component_connections",
                                               "Open connections of a component."};

} // namespace

stock::stock(std::shared_ptr<backend::meter> meter, const component_config& config,
             pool_options options)
    : meter(std::move(meter)), options(std::move(options)),
      timeout(config.timeout.value_or(default_timeout)),
      max_calls(config.max_calls.value_or(default_max_calls)),
      gauge_(this->meter->cell(connections_metric)) {}

stock::offer stock::take(const std::shared_ptr<lane>& taker, bool wants_new, bool urgent) {
  const std::lock_guard lock{mutex_};
  if (closed_)
    return {.refused = true};
  while (!idle_.empty() && (!down_ || urgent)) {
    auto last = std::move(idle_.back().kept);
    idle_.pop_back();
    if (!last->is_stale())
      return {.idle = std::move(last)};
    count_closed(1);
  }
  // While connections work, a server that takes no further one is not down.
  const bool in_trouble = failure_ || down_;
  const bool is_due = !in_trouble || (urgent && (open_ == 0 || !failure_)) ||
                      (opening_ == 0 && loop::here().now() >= retry_at_);
  const offer made{.may_open = wants_new && is_due && open_ + opening_ < options.size,
                   .refused = !urgent && (down_ || (failure_ && open_ == 0))};
  if (made.may_open)
    ++opening_;
  // One that comes free may be sooner than the new one.
  if (!made.refused && !std::ranges::contains(queue_, taker))
    queue_.push_back(taker);
  waiting_ = queue_.size();
  return made;
}

void stock::put(connection_ptr idle) {
  const std::lock_guard lock{mutex_};
  if (closed_) {
    count_closed(1);
  } else if (queue_.empty()) {
    idle_.push_back({std::move(idle), loop::here().now()});
  } else {
    queue_.front()->wake(std::move(idle));
    queue_.pop_front();
    waiting_ = queue_.size();
  }
}

void stock::opened() {
  const std::lock_guard lock{mutex_};
  --opening_;
  ++open_;
  gauge_->add(1);
  delays_ = {};
  const bool was_down = down_.exchange(false);
  if (std::exchange(failure_, std::nullopt) || was_down)
    wake_all();
}

bool stock::failed_to_open(const std::optional<error>& cause) {
  const std::lock_guard lock{mutex_};
  --opening_;
  if (cause && open_ > 0 && failure_ != cause->message())
    meter->log().warn("cannot open a further connection: {}", cause->message());
  if (cause) {
    failure_ = cause->message();
    retry_at_ = loop::here().now() + delays_.failed(loop::here());
  }
  wake_all();
  return open_ == 0;
}

void stock::lost() {
  const std::lock_guard lock{mutex_};
  count_closed(1);
}

void stock::judge(bool answers) {
  const std::lock_guard lock{mutex_};
  const auto now = loop::here().now();
  count_closed(std::erase_if(
      idle_, [&](const auto& each) { return !answers || now - each.since > longest_idle; }));
  if (answers && open_ == 0)
    failure_.reset();
  if (down_.exchange(!answers) == answers || (failure_ && now >= retry_at_))
    wake_all();
}

void stock::close() {
  const std::lock_guard lock{mutex_};
  closed_ = true;
  count_closed(std::exchange(idle_, {}).size());
  wake_all();
}

void stock::wake_all() {
  for (const auto& each : std::exchange(queue_, {}))
    each->wake(nullptr);
  waiting_ = 0;
}

void stock::count_closed(std::size_t count) {
  if (count == 0)
    return;
  open_ -= count;
  gauge_->add(-static_cast<double>(count));
  wake_all();
}

} // namespace troupe::backend
