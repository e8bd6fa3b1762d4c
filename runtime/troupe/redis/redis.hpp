#pragma once

#include "troupe/core/component.hpp"
#include "troupe/core/slot_claims.hpp"
#include "troupe/redis/command.hpp"
#include "troupe/redis/reply.hpp"
#include "troupe/redis/subscription.hpp"

namespace troupe {

namespace backend {
class lease;
}

/// Runs commands: the server, or a connection that watches keys. Arguments are copied before the
/// call returns. What the server refuses is thrown as a `redis_error`.
class redis_runner {
public:
  virtual ~redis_runner() = default;

  /// Any command. `Reply` is as for `redis_reply::as`.
  template <class Reply = redis_reply, class... Args>
  task<Reply> command(std::string_view name, const Args&... args) {
    if constexpr (std::is_same_v<Reply, redis_reply>)
      return run({name, args...});
    else
      return converted<Reply>(run({name, args...}));
  }

  task<std::optional<std::string>> get(std::string_view key) {
    return command<std::optional<std::string>>("GET", key);
  }

  /// Without a `lifetime`, the key does not expire.
  task<> set(std::string_view key, std::string_view value, std::optional<duration> lifetime = {});

  virtual task<redis_reply> run(redis_command command) = 0;

private:
  template <class Reply>
  static task<Reply> converted(task<redis_reply> pending) {
    co_return (co_await std::move(pending)).template as<Reply>();
  }
};

/// A connection of the caller's own on which keys are watched. Read them through it, then commit.
class redis_watch final : public redis_runner {
public:
  explicit redis_watch(std::shared_ptr<backend::lease> held) noexcept : held_(std::move(held)) {}
  redis_watch(redis_watch&&) noexcept = default;
  ~redis_watch() override;

  task<redis_reply> run(redis_command command) override;

  /// Like `redis::transaction`; empty, with nothing run, if a watched key has changed. It ends the
  /// watch.
  task<std::optional<redis_reply::list>> commit(std::vector<redis_command> commands);

private:
  std::shared_ptr<backend::lease> open_lease() const;

  std::shared_ptr<backend::lease> held_;
};

/// The driver for `redis://USER:PASSWORD@HOST:6379/DATABASE`, and `rediss://` with TLS. Register it
/// with `app.use<troupe::redis>()`.
///
/// The commands of one loop share a connection, and go out together. A blocking command, a watch
/// and a subscription each have one of their own.
class redis final : public component, public redis_runner, public slot_claims {
public:
  static constexpr std::string_view scheme = "redis";
  static constexpr std::size_t default_pool_size = 256;

  static void check(const component_config& config);
  explicit redis(const component_config& config);

  task<> connect() override;
  task<> disconnect() override;
  task<> ping() override;

  task<redis_reply> run(redis_command command) override;

  /// Runs the commands with no other between them, and gives their replies. Once sent, it is
  /// awaited even if the caller is cancelled. Redis does not roll back: if one fails, the others
  /// have run.
  task<redis_reply::list> transaction(std::vector<redis_command> commands);
  task<redis_watch> watch(std::vector<std::string> keys);

  /// Each returns once the server has confirmed it.
  task<redis_subscription> subscribe(std::vector<std::string> channels);
  task<redis_subscription> psubscribe(std::vector<std::string> patterns);

  /// Keeps each job's last slot under the key `troupe:cron:JOB`.
  task<verdict> claim(std::string job, cron_slot slot) override;

private:
  task<redis_reply> run_shared(redis_command command);
  task<redis_reply> run_blocking(redis_command command, duration longest);

  std::shared_ptr<backend::pool> shared_;
  /// Apart, so that waiting callers cannot starve the others; the same if `pool_size` is 1.
  std::shared_ptr<backend::pool> exclusive_;
};

} // namespace troupe
