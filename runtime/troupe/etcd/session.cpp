#include "troupe/etcd/session.hpp"

#include "troupe/core/backoff.hpp"
#include "troupe/core/task_group.hpp"

#include <fmt/format.h>

namespace troupe::etcd_driver {
namespace {

using namespace std::chrono_literals;
using listener = discovery::store_listener;

/// A leader has until 60% of the lease, so that leaves it time to try other members.
constexpr int renewals_per_ttl = 5;
/// Checking a password takes etcd a while, and so may a long list.
constexpr duration slow_call_limit = 5s;

listener::entry entry_of(const key_value& stored) {
  return {std::string{codec::bytes_of(stored.value)}, stored.create_revision.value,
          stored.lease.value};
}

} // namespace

task<> session::run(listener& events) {
  events_ = &events;
  auto& home = loop::here();
  for (backoff delays;; gateway_.move_on()) {
    const auto began = home.now();
    try {
      co_await stay_connected();
    } catch (const std::exception&) {
      events.on_failure(to_error(std::current_exception()));
    }
    if (home.now() - began > ttl_)
      delays = {};
    const auto pause = std::min({delays.failed(home), ttl_ / 10, duration{1s}});
    co_await sleep(pause);
  }
}

task<> session::leave() {
  if (lease_ != 0)
    co_await gateway_.call("lease/revoke", fmt::format(R"({{"ID":"{}"}})", lease_), patience());
}

/// Returns only by throwing.
task<> session::stay_connected() {
  // First, since it needs no login, and a leader's time is running out.
  if (lease_ != 0)
    co_await renew();
  auto host = co_await gateway_.own_host(patience());
  co_await gateway_.greet(slow_call_limit);
  if (lease_ == 0)
    co_await renew();
  co_await list();
  events_->on_connected(std::move(host));

  condition changed;
  task_group parts{fiber::of(co_await boost::asio::this_coro::executor), changed};
  std::exception_ptr first;
  for (const auto part :
       {&session::keep_lease, &session::watch, &session::check_watch, &session::keep_keys})
    parts.spawn(
        "etcd", [this, part] { return (this->*part)(); },
        [&](const std::exception_ptr& failure) {
          first = first ? first : failure;
          parts.cancel();
        });
  if (first)
    parts.cancel();
  co_await parts.join();
  std::rethrow_exception(first);
}

/// Renews the lease, or gets one if there is none. Throws if it has expired.
task<> session::renew() {
  const auto sent = loop::here().now();
  const bool is_new = lease_ == 0;
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(ttl_).count();
  const auto granted = co_await gateway_.call(is_new ? "lease/grant" : "lease/keepalive",
                                              is_new ? fmt::format(R"({{"TTL":{}}})", seconds)
                                                     : fmt::format(R"({{"ID":"{}"}})", lease_),
                                              patience());
  lease_ = granted.TTL.value > 0 ? granted.ID.value : 0;
  renewed_ = sent;
  events_->on_lease(lease_, sent, std::chrono::seconds{granted.TTL.value});
  if (lease_ != 0)
    co_return;
  written_.clear();
  throw unreachable("the lease has expired, so this process registers again");
}

task<> session::keep_lease() {
  for (;;) {
    co_await sleep_until(renewed_ + ttl_ / renewals_per_ttl);
    co_await renew();
  }
}

task<> session::list() {
  const auto listed = co_await gateway_.call("kv/range", fmt::format("{{{}}}", range()),
                                             std::max(patience(), ttl_ / 2));
  listener::entries all;
  for (const auto& each : listed.kvs)
    all.emplace(codec::bytes_of(each.key).substr(gateway_.prefix().size()), entry_of(each));
  revision_ = listed.header.revision.value;
  events_->on_listed(std::move(all));
}

task<> session::watch() {
  return gateway_.stream(
      "watch",
      fmt::format(R"({{"create_request":{{{},"start_revision":"{}"}}}})", range(), revision_ + 1),
      [this](const reply& news) {
        for (const auto& [type, stored] : news.events) {
          events_->on_changed(
              std::string{codec::bytes_of(stored.key).substr(gateway_.prefix().size())},
              type == "DELETE" ? std::nullopt : std::optional{entry_of(stored)});
          revision_ = stored.mod_revision.value;
        }
        events_->changed.notify();
      });
}

/// A watch that has broken without a word looks like one with nothing to tell.
task<> session::check_watch() {
  for (;;) {
    co_await sleep(ttl_ / 2);
    const auto known = revision_;
    const auto newer = co_await gateway_.call(
        "kv/range",
        fmt::format(R"({{{},"keys_only":true,"limit":1,"min_mod_revision":"{}"}})", range(),
                    known + 1),
        patience());
    if ((!newer.kvs.empty() || newer.count.value != std::ssize(events_->seen())) &&
        !co_await events_->changed.until([&] { return revision_ > known; },
                                         loop::here().now() + patience()))
      throw unreachable("the watch has fallen silent");
  }
}

/// It goes by what is seen in the store, so it also mends a write that came late or a key that was
/// deleted.
task<> session::keep_keys() {
  for (;;) {
    const auto last = co_await write_differences();
    if (last == 0)
      co_await events_->changed.wait();
    else if (!co_await events_->changed.until([&] { return revision_ >= last; },
                                              loop::here().now() + patience()))
      throw unreachable("the watch has fallen silent");
  }
}

/// Returns the revision of its last change; 0 if nothing differs.
task<std::int64_t> session::write_differences() {
  const auto wanted = events_->wanted();
  const auto& seen = events_->seen();
  std::vector<std::string> unwanted;
  for (const auto& [key, each] : seen)
    if (each.lease == lease_ && !wanted.contains(key))
      unwanted.push_back(key);
  std::erase_if(written_, [&](const auto& key) { return !wanted.contains(key); });
  std::int64_t last = 0;
  for (const auto& key : unwanted) {
    const auto done = co_await gateway_.call(
        "kv/deleterange", fmt::format(R"({{"key":"{}"}})", full_key(key)), patience());
    last = std::max(last, done.deleted.value > 0 ? done.header.revision.value : revision_);
  }
  for (const auto& [key, value] : wanted) {
    // Another's is taken over once, as from an earlier process at this address. If two live ones
    // have one address, they do not fight over it.
    if (const auto now = seen.find(key);
        now != seen.end() &&
        (now->second.lease == lease_ ? now->second.value == value : written_.contains(key)))
      continue;
    const auto done =
        co_await gateway_.call("kv/put",
                               fmt::format(R"({{"key":"{}","value":"{}","lease":"{}"}})",
                                           full_key(key), codec::to_base64(value), lease_),
                               patience());
    written_.insert(key);
    last = done.header.revision.value;
  }
  co_return last;
}

std::string session::range() const {
  auto end = gateway_.prefix();
  ++end.back();
  return fmt::format(R"("key":"{}","range_end":"{}")", full_key(""), codec::to_base64(end));
}

std::string session::full_key(std::string_view key) const {
  return codec::to_base64(gateway_.prefix() + std::string{key});
}

duration session::patience() const {
  return std::clamp<duration>(ttl_ / renewals_per_ttl, 500ms, slow_call_limit);
}

} // namespace troupe::etcd_driver
