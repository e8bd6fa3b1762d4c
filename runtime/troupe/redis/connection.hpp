#pragma once

#include "troupe/backend/stream_connection.hpp"
#include "troupe/redis/command.hpp"
#include "troupe/redis/reply.hpp"

struct redisReader;

namespace troupe::redis_driver {

struct login {
  /// Throws `invalid`.
  explicit login(const component_config& config);

  net::server_url url;
  backend::stream_target target;
};

/// Commands that go out together. The reply is the last one's, and the failure the first one's.
struct command_call : backend::call {
  /// They must last until the call has ended.
  explicit command_call(std::span<const redis_command> sent) noexcept : commands(sent) {}
  explicit command_call(const redis_command& sent) noexcept;

  std::span<const redis_command> commands;
  redis_reply reply;
};

class connection final : public backend::stream_connection {
public:
  /// Hears what a subscribed connection is sent unasked.
  class listener {
  public:
    /// If it throws, the connection is lost.
    virtual void on_message(redis_reply::list parts) = 0;
    virtual void on_lost() noexcept = 0;

  protected:
    ~listener() = default;
  };

  explicit connection(std::shared_ptr<const login> access);

  /// Has it closed when its reservation ends.
  void spend() noexcept { spent_ = true; }

  /// Spends it. `heard_by` may be null.
  void listen(listener* heard_by) noexcept;

  /// The server's number for it; empty if the server does not tell.
  std::optional<std::int64_t> id() const noexcept { return id_; }

private:
  task<> greet(time_point deadline) override;
  void encode(backend::call& request) override;
  void encode_ping() override;
  void parse() override;
  bool takes_more() const noexcept override { return !spent_; }
  bool is_reusable() const noexcept override { return !spent_; }
  void on_lost() noexcept override;

  task<redis_reply> ask(redis_command command, time_point deadline);
  void write(const redis_command& command);
  std::optional<redis_reply> next_reply();
  void take(redis_reply reply);

  std::shared_ptr<const login> access_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  /// How many replies each call is still owed.
  std::deque<std::size_t> owed_;
  std::exception_ptr first_failure_;
  std::optional<std::int64_t> id_;
  listener* listener_ = nullptr;
  bool subscribed_ = false;
  bool spent_ = false;
};

} // namespace troupe::redis_driver
