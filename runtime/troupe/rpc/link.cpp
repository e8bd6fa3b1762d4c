#include "troupe/rpc/link.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/core/on_exit.hpp"

namespace troupe::rpc {
namespace {

using namespace std::chrono_literals;
using enum answer::fate;

// A heartbeat goes out after a quiet second with calls under way, or half a minute with none.
constexpr duration busy_quiet = 1s;
constexpr duration idle_quiet = 30s;
constexpr duration silent_after = 2s;
constexpr duration dead_after = 30s;
constexpr std::size_t frames_unsent = 4;

} // namespace

answer answer::of(const frame& response) {
  if (!response.is_error)
    return {replied, {response.format, std::string{response.body}}};
  return {response.find(key::unrun) ? unrun : replied, {}, response.failure()};
}

link::link(loop& home, net::stream opened, std::size_t max_frame,
           unique_function<void(news, std::string_view)> tell)
    : wire(home, std::move(opened), max_frame), tell_(std::move(tell)),
      tick_(home, [this] { on_tick(); }) {}

void link::start(bool doubted) {
  is_silent_ = doubted;
  if (doubted)
    send_heartbeat();
  tick_.set(home.now() + busy_quiet);
  advance();
}

task<answer> link::call(frame request, time_point deadline) {
  if (!tell_)
    co_return answer{unrun};
  if (unsent() > frames_unsent * max_frame)
    co_return answer{unrun, {}, overloaded("overloaded: too many calls are waiting to be sent")};
  const auto sequence = request.sequence = next_sequence_++;
  std::string greeting;
  if (!std::exchange(has_said_hello_, true)) {
    add_metadata(greeting = request.metadata, key::hello, "1");
    request.metadata = greeting;
  }
  send(request);
  pending own{written + unsent(), request.is_oneway};
  pending_.emplace(sequence, &own);
  if (own.is_oneway)
    oneways_.push_back(sequence);
  if (!std::exchange(is_in_use_, true))
    tick_.set_by(home.now() + busy_quiet);
  const on_exit forget{[&] {
    if (own.outcome.end == late)
      pending_.erase(sequence);
    if (!tell_ && pending_.empty())
      close();
  }};
  co_await own.changed.wait(deadline);
  co_return std::move(own.outcome);
}

void link::retire() {
  tell_ = {};
  if (pending_.empty())
    close();
}

void link::on_frame(const frame& arrived) {
  if (arrived.is_response && !arrived.is_heartbeat) {
    settle(arrived.sequence, answer::of(arrived));
  } else if (arrived.method == notices::leaving) {
    end("it is stopping");
  } else if (arrived.method == notices::gone) {
    settle_all(true);
    end({});
  }
}

void link::on_progress() {
  if (last_read > asked_at_) {
    asked_at_ = never;
    if (std::exchange(is_silent_, false) && tell_)
      tell_(news::heard, {});
  }
  std::erase_if(oneways_, [this](std::uint64_t sequence) {
    const auto found = pending_.find(sequence);
    if (found != pending_.end() && found->second->sent_by > written)
      return false;
    settle(sequence, {replied});
    return true;
  });
  if (peer_is_done)
    close();
}

void link::on_closed(std::string_view cause) {
  tick_.cancel();
  settle_all(false);
  end(cause.empty() ? "the connection was lost" : cause);
}

void link::on_tick() {
  const auto keep = shared_from_this();
  const auto now = home.now();
  const bool was_in_use = std::exchange(is_in_use_, !pending_.empty());
  if (now >= after(asked_at_, dead_after) && pending_.empty()) {
    close("it does not answer");
    return;
  }
  if (now >= after(asked_at_, silent_after) && !std::exchange(is_silent_, true) && tell_)
    tell_(news::silent, "it does not answer");
  if (asked_at_ == never && now - last_read >= (was_in_use ? busy_quiet : idle_quiet))
    send_heartbeat();
  tick_.set(was_in_use || asked_at_ != never ? now + busy_quiet : last_read + idle_quiet);
}

void link::send_heartbeat() {
  asked_at_ = home.now();
  std::string body;
  msgpack::format{body}.number(
      std::int64_t{duration{home.host().wall().time_since_epoch()}.count()});
  send({.is_heartbeat = true,
        .format = encoding::msgpack,
        .sequence = next_sequence_++,
        .body = body});
}

void link::end(std::string_view cause) {
  if (const auto tell = std::exchange(tell_, {}))
    tell(news::ended, cause);
  retire();
}

void link::settle(std::uint64_t sequence, answer outcome) {
  const auto found = pending_.find(sequence);
  if (found == pending_.end())
    return;
  found->second->outcome = std::move(outcome);
  found->second->changed.notify();
  pending_.erase(found);
}

void link::settle_all(bool none_has_run) {
  // In the order of the calls, which the table does not keep.
  std::vector<std::pair<std::uint64_t, pending*>> all{pending_.begin(), pending_.end()};
  std::ranges::sort(all);
  for (const auto& [sequence, each] : all)
    settle(sequence, {none_has_run || each->sent_by > written ? unrun : lost});
}

} // namespace troupe::rpc
