#include "troupe/redis/subscription.hpp"

#include "troupe/backend/pool.hpp"
#include "troupe/redis/connection.hpp"
#include "troupe/redis/habits.hpp"

namespace troupe {

using redis_driver::command_call;

class redis_subscription::channel final : redis_driver::connection::listener {
public:
  channel(std::shared_ptr<backend::pool> pool, std::vector<redis_command> commands)
      : pool_(std::move(pool)), commands_(std::move(commands)) {}
  ~channel() { drop(); }

  task<> subscribe() {
    drop();
    held_.emplace(co_await pool_->reserve());
    tell_connection(this);
    command_call request{commands_};
    request.operation = "SUBSCRIBE";
    request.harmless = true;
    co_await held_->perform(request);
    subscribed_ = held_->get() != nullptr;
  }

  static task<redis_message> next(std::shared_ptr<channel> self) {
    for (backoff delays; self->unread_.empty();) {
      try {
        co_await (self->subscribed_ ? self->listen() : self->subscribe());
        continue;
      } catch (const error& failure) {
        if (failure.kind() == error_kind::unavailable)
          throw;
      } catch (const redis_error& refusal) {
        if (!redis_driver::is_passing(refusal.what()))
          throw;
      }
      co_await sleep(std::min<duration>(delays.failed(loop::here()), std::chrono::seconds{1}));
    }
    auto message = std::move(self->unread_.front());
    self->unread_.pop_front();
    self->unread_bytes_ -= weight(message);
    co_return message;
  }

private:
  static std::size_t weight(const redis_message& message) {
    return sizeof message + message.channel.size() + message.payload.size();
  }

  /// A server that has gone without a word would otherwise look like a quiet one.
  task<> listen() {
    if (co_await changed_.wait(after(loop::here().now(), pool_->timeout())) || !subscribed_)
      co_return;
    backend::call ping{backend::call::purpose::ping};
    ping.harmless = true;
    co_await held_->perform(ping);
  }

  void on_message(redis_reply::list parts) override {
    if (unread_bytes_ > max_unread_bytes)
      throw overloaded("a subscription has too many unread messages");
    unread_.emplace_back(std::move(parts.end()[-2]).text(), std::move(parts.back()).text(),
                         std::exchange(has_gap_, false));
    unread_bytes_ += weight(unread_.back());
    changed_.notify();
  }

  void on_lost() noexcept override {
    subscribed_ = false;
    has_gap_ = true;
    changed_.notify();
  }

  void tell_connection(listener* heard_by) {
    if (const auto used = held_ ? held_->get() : nullptr)
      static_cast<redis_driver::connection&>(*used).listen(heard_by);
  }

  void drop() {
    tell_connection(nullptr);
    held_.reset();
  }

  std::shared_ptr<backend::pool> pool_;
  std::vector<redis_command> commands_;
  std::optional<backend::lease> held_;
  std::deque<redis_message> unread_;
  std::size_t unread_bytes_ = 0;
  condition changed_;
  bool subscribed_ = false;
  bool has_gap_ = false;
};

redis_subscription::redis_subscription(std::shared_ptr<channel> open) noexcept
    : channel_(std::move(open)) {}
redis_subscription::redis_subscription(redis_subscription&&) noexcept = default;
redis_subscription& redis_subscription::operator=(redis_subscription&&) noexcept = default;
redis_subscription::~redis_subscription() = default;

task<redis_message> redis_subscription::next() {
  return channel::next(channel_);
}

task<redis_subscription> redis_subscription::open(std::shared_ptr<backend::pool> pool,
                                                  std::string_view verb,
                                                  std::vector<std::string> names) {
  if (names.empty())
    throw redis_error{"a subscription needs a channel"};
  // One command for each, so that each has one reply.
  std::vector<redis_command> commands;
  commands.reserve(names.size());
  for (const auto& name : names)
    commands.emplace_back(verb, name);
  const auto made = std::make_shared<channel>(std::move(pool), std::move(commands));
  co_await made->subscribe();
  co_return redis_subscription{made};
}

} // namespace troupe
