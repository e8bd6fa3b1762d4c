#include "troupe/backend/pool.hpp"

#include "troupe/backend/lane.hpp"
#include "troupe/core/handoff.hpp"

namespace troupe::backend {
namespace {

using namespace std::chrono_literals;

/// Within the time that the hook is given.
constexpr duration ping_limit = 1800ms;
constexpr duration farewell_limit = 250ms;

/// A task that is cancelled already sends nothing.
template <class Sender>
task<> perform_through(Sender& sender, call& request) {
  if (co_await is_cancelled())
    co_await sleep_until(never);
  sender.start(request);
  co_await request.finished();
}

} // namespace

void lease::start(call& request) {
  if (loop::current() != &lane_->home())
    throw std::logic_error{"a transaction or a subscription belongs to the loop that began it"};
  lane_->start_on(get(), request);
}

task<> lease::perform(call& request) {
  return perform_through(*this, request);
}

void lease::release(call* last) noexcept {
  if (reserved_.expired())
    return;
  auto given = std::exchange(reserved_, {});
  if (loop::current() == &lane_->home()) {
    lane_->release(*given.lock(), last);
    return;
  }
  lane_->home().post([owner = lane_, given = std::move(given)] {
    if (const auto held = given.lock())
      owner->lose(*held);
  });
}

void pool::start(call& request) {
  here()->start(request);
}

task<> pool::perform(call& request) {
  return perform_through(*this, request);
}

task<lease> pool::reserve() {
  call request{call::purpose::reservation};
  co_await perform(request);
  co_return lease{here(), std::exchange(request.reserved_, {})};
}

task<> pool::connect() {
  return probe(duration::max());
}

task<> pool::ping() {
  try {
    co_await probe(ping_limit);
  } catch (const std::exception&) {
    judge(false);
    throw;
  }
  judge(true);
}

task<> pool::disconnect() {
  try {
    co_await probe(farewell_limit);
  } catch (const std::exception& failure) {
    stock_->meter->log().warn({{"event", "down"}}, "is not answering at its disconnect: {}",
                              failure.what());
  } catch (const cancelled&) { // NOLINT(bugprone-empty-catch): it closes all the same
  }
  co_await close();
}

task<> pool::close() {
  std::vector<handoff<bool>> closing;
  begin_close([&]() -> callback { return [done = closing.emplace_back()] { done.give(true); }; });
  // A loop that is stuck is not this component's fault.
  const auto limit = loop::here().now() + farewell_limit;
  for (const auto& each : closing)
    co_await each.take(limit, condition::on_cancel::keep_waiting);
}

void pool::begin_close(const std::function<callback()>& make_done) {
  if (stock_->is_closed())
    return;
  stock_->close();
  lanes_.for_each([&](loop& home, const std::shared_ptr<lane>& each) {
    home.post(
        [each, done = make_done ? make_done() : [] {}]() mutable { each->close(std::move(done)); });
  });
}

const std::shared_ptr<lane>& pool::here() {
  return lanes_.here([this](std::size_t) { return std::make_shared<lane>(stock_); });
}

task<> pool::probe(duration limit) {
  call request{call::purpose::ping};
  request.harmless = request.shielded = true;
  start(request);
  if (co_await request.wait(after(loop::here().now(), limit))) {
    request.conclude();
    co_return;
  }
  // If callers have every connection, the server has not been asked, and is as it was.
  if (request.is_sent() || here()->is_opening() || stock_->is_down())
    throw unreachable("no answer within " + format_duration(limit));
}

} // namespace troupe::backend
