#include "troupe/backend/lane.hpp"

#include "troupe/backend/failures.hpp"

#include <algorithm>

namespace troupe::backend {
namespace {

using namespace std::chrono_literals;

constexpr duration open_timeout = 5s;
constexpr std::size_t max_opening = 4;
/// How long a lane keeps a connection that another lane waits for.
constexpr duration time_slice = 5ms;
/// How long a connection waits for replies that nobody wants. Closing it has the server stop work.
constexpr duration patience_with_given_up = 1s;
/// A call that is cancelled after this long is logged, since its server may be what held it up.
constexpr duration long_wait = 500ms;

} // namespace

lane::lane(std::shared_ptr<stock> shared)
    : stock_(std::move(shared)),
      opening_(meter().log().make_scope(*home_, meter().name()), changed_) {}

template <class Work>
void lane::guard(connection& held, Work work) {
  const auto keep = held.shared_from_this();
  try {
    work();
  } catch (...) {
    meter().log().warn({{"event", "lost"}}, "lost a connection: {}",
                       to_error(std::current_exception()).message());
    lose(held);
  }
}

void lane::start(call& request) {
  if (!admit(request, request.purpose_ != call::purpose::ping))
    return;
  queue_.push_back(request);
  schedule();
}

void lane::start_on(const connection_ptr& reserved, call& request) {
  // Its connection bounds it, and those that wait for one must not crowd it out.
  if (!admit(request, false))
    return;
  if (!reserved || reserved->home_ == nullptr)
    request.end(std::make_exception_ptr(connection_lost(meter().name(), false)));
  else
    send(*reserved, request);
  schedule();
}

bool lane::admit(call& request, bool is_bounded) {
  if (!request.operation.empty())
    request.reading_.emplace(meter(), request.operation);
  const auto now = request.reading_ ? request.reading_->began() : home_->now();
  request.deadline_ = std::min(after(after(now, stock_->timeout), request.extra_time),
                               request.shielded ? never : request_context::current().deadline);
  if (stock_->is_closed()) {
    request.end(std::make_exception_ptr(disconnected(meter().name())));
  } else if (calls_ >= stock_->max_calls && is_bounded) {
    request.end(std::make_exception_ptr(too_many_calls(meter().name())));
  } else if (request.deadline_ <= now) {
    request.end(std::make_exception_ptr(no_answer(meter().name(), false)));
  } else {
    request.lane_ = this;
    ++calls_;
  }
  return !request.ended_;
}

void lane::release(connection& reserved, call* last) {
  if (reserved.home_ == nullptr)
    return;
  reserved.reserved_ = false;
  if (last != nullptr) {
    reserved.pending_.push_back(nullptr);
    ++reserved.given_up_;
    reserved.has_unsent_ = reserved.leaving_ = true;
    guard(reserved, [&] { reserved.encode(*last); });
  }
  schedule();
}

void lane::lose(connection& held) {
  if (held.home_ == nullptr)
    return;
  auto closing = let_go(held);
  for (auto* each : std::exchange(held.pending_, {}))
    if (each != nullptr)
      each->end(std::make_exception_ptr(connection_lost(meter().name(), !each->harmless)));
  held.on_lost();
  closing.reset();
  stock_->lost();
  schedule();
}

void lane::forget(call& request, connection* sent_on) noexcept {
  --calls_;
  if (sent_on == nullptr)
    return;
  *std::ranges::find(sent_on->pending_, &request) = nullptr;
  ++sent_on->given_up_;
  if (const auto waited = request.reading_ ? home_->now() - request.reading_->began() : duration{};
      waited >= long_wait && request.extra_time == duration{} && !sent_on->leaving_)
    meter().log().warn({{"event", "unanswered"}}, "has not answered a call in {}",
                       format_duration(std::chrono::floor<std::chrono::milliseconds>(waited)));
  sent_on->leaving_ = true;
  // Its holder cannot know what state the call leaves it in.
  if (sent_on->reserved_)
    lose(*sent_on);
  schedule();
}

void lane::wake(connection_ptr given) {
  home_->post([self = shared_from_this(), given = std::move(given)]() mutable {
    self->waiting_ = false;
    if (given)
      self->adopt(std::move(given));
    self->schedule();
  });
}

void lane::close(callback done) {
  while (!queue_.empty())
    queue_.front().end(std::make_exception_ptr(disconnected(meter().name())));
  while (!held_.empty())
    lose(*held_.back());
  opening_.cancel();
  if (opening_.empty())
    done();
  else
    on_closed_ = std::move(done);
}

void lane::schedule() {
  if (!std::exchange(scheduled_, true))
    home_->post([self = shared_from_this()] { self->turn(); });
}

void lane::turn() {
  scheduled_ = false;
  review_held();
  place_calls();
  for (auto i = held_.size(); i-- > 0;) {
    auto& each = *held_[i];
    if (std::exchange(each.has_unsent_, false))
      guard(each, [&] {
        each.transmit();
        if (each.pending_.empty())
          schedule();
      });
    else if (each.pending_.empty() && !each.reserved_)
      stock_->put(let_go(each));
  }
}

/// Lets go of the connections that are to have no further call from this lane.
void lane::review_held() {
  const bool contended = stock_->waiting_lanes() > (waiting_ ? 1U : 0U);
  for (auto i = held_.size(); i-- > 0;) {
    auto& each = *held_[i];
    if (each.reserved_)
      continue;
    each.leaving_ |= contended && home_->now() - each.held_since_ >= time_slice;
    if (!each.pending_.empty()) {
      if (each.given_up_ == each.pending_.size())
        each.patience_->set_by(home_->now() + patience_with_given_up);
    } else if (!each.is_reusable()) {
      lose(each);
    } else if (each.leaving_) {
      stock_->put(let_go(each));
    }
  }
}

void lane::place_calls() {
  const auto& options = stock_->options;
  for (bool may_ask = true; !queue_.empty();) {
    auto& next = queue_.front();
    auto* chosen = choose(next, options.depth);
    if (chosen == nullptr && may_ask) {
      auto offer =
          stock_->take(shared_from_this(), wants_new(), next.purpose_ == call::purpose::ping);
      if (offer.may_open)
        open();
      if (offer.refused) {
        const auto refusal = std::make_exception_ptr(not_reached(meter().name()));
        while (!queue_.empty() && queue_.front().purpose_ != call::purpose::ping)
          queue_.front().end(refusal);
        return;
      }
      may_ask = offer.idle != nullptr;
      waiting_ |= !offer.idle;
      if (offer.idle)
        adopt(std::move(offer.idle));
      continue;
    }
    chosen = chosen != nullptr ? chosen : choose(next, options.max_depth);
    if (chosen == nullptr)
      return;
    send(*chosen, next);
  }
}

bool lane::wants_new() const {
  auto queued = calls_;
  for (const auto& each : held_)
    queued -= each->pending_.size() - each->given_up_;
  return opening_.size() < max_opening && opening_.size() * stock_->options.depth < queued;
}

connection* lane::choose(const call& request, std::size_t depth) const {
  if (request.purpose_ != call::purpose::request || stock_->is_down())
    depth = 1;
  // Up to the usual depth it fills one after another, since a fuller batch costs less for each
  // call.
  const bool spreads = depth > stock_->options.depth;
  connection* best = nullptr;
  for (const auto& each : held_)
    if (!each->reserved_ && !each->leaving_ && each->load() < depth &&
        (best == nullptr || (each->load() < best->load()) == spreads) &&
        (each->load() == 0 ? each->is_reusable() : each->takes_more()))
      best = each.get();
  return best;
}

void lane::send(connection& on, call& request) {
  request.unlink();
  if (request.purpose_ == call::purpose::reservation) {
    on.reserved_ = true;
    request.reserved_ = on.weak_from_this();
    request.reserved_by_ = this;
    request.end();
    return;
  }
  request.sent_on_ = &on;
  on.pending_.push_back(&request);
  on.has_unsent_ = true;
  guard(on, [&] {
    if (request.purpose_ == call::purpose::ping)
      on.encode_ping();
    else
      on.encode(request);
  });
}

void lane::open() {
  request_context none;
  const request_context::entered outside_requests{none};
  const auto made = std::make_shared<connection_ptr>();
  opening_.queue(
      "connecting",
      [this, made] {
        *made = stock_->options.make();
        return (*made)->open(home_->now() + open_timeout);
      },
      [this, made, self = shared_from_this()](const std::exception_ptr& failure) {
        if (!failure) {
          stock_->opened();
          adopt(std::move(*made));
        } else {
          made->reset();
          const bool none_left = stock_->failed_to_open(
              is_cancellation(failure) ? std::nullopt : std::optional{to_error(failure)});
          if (none_left && !queue_.empty() && queue_.front().purpose_ == call::purpose::ping)
            queue_.front().end(failure);
        }
        schedule();
        if (opening_.empty() && on_closed_)
          std::exchange(on_closed_, {})();
      });
}

void lane::adopt(connection_ptr given) {
  if (stock_->is_closed()) {
    stock_->put(std::move(given));
    return;
  }
  auto& held = *held_.emplace_back(std::move(given));
  held.home_ = home_.get();
  held.held_since_ = home_->now();
  held.leaving_ = false;
  held.patience_.emplace(*home_, [this, &held] { lose(held); });
  held.watch_.emplace(*home_, held.socket(), [this, &held](io_events ready) {
    auto& self = *this; // Losing the connection destroys this function.
    self.guard(held, [&held, ready] { held.on_ready(ready); });
    self.schedule();
  });
  guard(held, [&] { held.want({.read = true}); });
}

connection_ptr lane::let_go(connection& held) noexcept {
  const auto place = std::ranges::find(held_, &held, &connection_ptr::get);
  auto taken = std::move(*place);
  held_.erase(place);
  held.home_ = nullptr;
  held.watch_.reset();
  held.patience_.reset();
  return taken;
}

} // namespace troupe::backend
