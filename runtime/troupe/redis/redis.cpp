#include "troupe/redis/redis.hpp"

#include "troupe/backend/failures.hpp"
#include "troupe/backend/pool.hpp"
#include "troupe/core/text.hpp"
#include "troupe/redis/connection.hpp"
#include "troupe/redis/habits.hpp"

namespace troupe {
namespace {

using redis_driver::command_call;

using backend::any_depth;

task<> discarding(task<redis_reply> pending) {
  co_await std::move(pending);
}

/// `sender` is a pool or a lease.
template <class Sender>
task<std::optional<redis_reply::list>> run_together(Sender& sender,
                                                    std::vector<redis_command> commands) {
  std::ranges::for_each(commands, redis_driver::refuse_stateful);
  commands.insert(commands.begin(), {"MULTI"});
  commands.emplace_back("EXEC");
  command_call request{commands};
  request.operation = "MULTI";
  request.shielded = true;
  co_await sender.perform(request);
  if (request.reply.is_nil())
    co_return std::nullopt;
  auto replies = std::move(request.reply).items();
  for (std::size_t i = 0; i < replies.size(); ++i)
    if (const auto* refused = std::get_if<redis_reply::refusal>(&replies[i].value()))
      throw redis_error{fmt::format("command {} of the transaction failed, and the others ran: {}",
                                    i + 1, refused->text)};
  co_return replies;
}

/// Has the server end a blocking command, and waits briefly for what that gives.
task<bool> unblock(backend::pool& other, std::int64_t id, command_call& blocked) {
  using namespace std::chrono_literals;
  const redis_command command{"CLIENT", "UNBLOCK", id};
  // The command may not have reached the server yet.
  for (int tries = 0; tries < 5; ++tries) {
    command_call request{command};
    request.shielded = true;
    other.start(request);
    const auto limit = loop::here().now() + 50ms;
    if (co_await blocked.wait(limit)) {
      // Giving it up would interrupt the connection that others share.
      co_await request.wait(limit);
      co_return true;
    }
  }
  co_return false;
}

} // namespace

task<> redis_runner::set(std::string_view key, std::string_view value,
                         std::optional<duration> lifetime) {
  redis_command made{"SET", key, value};
  if (lifetime)
    made.add("PX").add(std::chrono::ceil<std::chrono::milliseconds>(*lifetime).count());
  return discarding(run(std::move(made)));
}

redis_watch::~redis_watch() {
  if (!held_)
    return;
  const redis_command unwatch{"UNWATCH"};
  command_call last{unwatch};
  held_->release(&last);
}

task<redis_reply> redis_watch::run(redis_command command) {
  const auto held = open_lease();
  redis_driver::refuse_stateful(command);
  command_call request{command};
  request.extra_time = redis_driver::blocking_time(command).value_or(duration{});
  co_await held->perform(request);
  co_return std::move(request.reply);
}

task<std::optional<redis_reply::list>> redis_watch::commit(std::vector<redis_command> commands) {
  const auto held = open_lease();
  // If the commands are not sent, the keys are still watched.
  const redis_watch ending{std::move(held_)};
  co_return co_await run_together(*held, std::move(commands));
}

std::shared_ptr<backend::lease> redis_watch::open_lease() const {
  if (!held_)
    throw redis_error{"the watch has ended with its commit"};
  return held_;
}

void redis::check(const component_config& config) {
  redis_driver::login{config};
}

redis::redis(const component_config& config) {
  const auto make_pool = [&, meter = std::make_shared<backend::meter>(config, scheme),
                          access = std::make_shared<redis_driver::login>(config)](
                             std::size_t size, std::size_t depth) {
    const auto make = [access] { return std::make_shared<redis_driver::connection>(access); };
    return std::make_shared<backend::pool>(meter, config,
                                           backend::pool_options{size, depth, depth, make});
  };
  const auto size = config.pool_size.value_or(default_pool_size);
  shared_ = make_pool(size - size / 2, any_depth);
  exclusive_ = size > 1 ? make_pool(size / 2, 1) : shared_;
}

task<> redis::connect() {
  return shared_->connect();
}

task<> redis::disconnect() {
  co_await shared_->disconnect();
  co_await exclusive_->close();
}

task<> redis::ping() {
  try {
    co_await shared_->ping();
  } catch (const std::exception&) {
    exclusive_->judge(false);
    throw;
  }
  exclusive_->judge(true);
}

task<redis_reply> redis::run(redis_command command) {
  if (const auto longest = redis_driver::blocking_time(command))
    return run_blocking(std::move(command), *longest);
  return run_shared(std::move(command));
}

task<redis_reply> redis::run_shared(redis_command command) {
  redis_driver::refuse_stateful(command);
  command_call request{command};
  request.harmless = request.operation == "GET";
  co_await shared_->perform(request);
  co_return std::move(request.reply);
}

task<redis_reply> redis::run_blocking(redis_command command, duration longest) {
  if (ascii_lower(redis_driver::name_of(command)).starts_with("wait"))
    throw redis_error{"WAIT is about the writes of one connection; run both on a watch()"};
  auto held = co_await exclusive_->reserve();
  command_call request{command};
  request.extra_time = longest;
  held.start(request);
  std::exception_ptr cancellation;
  try {
    co_await request.wait(request.deadline());
  } catch (const cancelled&) {
    cancellation = std::current_exception();
  }
  // What the server has popped already would be lost with the connection.
  const auto id =
      request.is_sent() ? static_cast<redis_driver::connection&>(*held.get()).id() : std::nullopt;
  const bool unblocked = id && co_await shield(unblock(*shared_, *id, request));
  // An UNBLOCK that comes late must not end another caller's command.
  if (const auto used = held.get(); id && used)
    static_cast<redis_driver::connection&>(*used).spend();
  if (cancellation && (request.is_sent() || request.reply.is_nil()))
    std::rethrow_exception(cancellation);
  request.conclude();
  if (unblocked && request.reply.is_nil())
    throw backend::no_answer(shared_->name(), false);
  co_return std::move(request.reply);
}

task<redis_reply::list> redis::transaction(std::vector<redis_command> commands) {
  co_return (co_await run_together(*shared_, std::move(commands))).value();
}

task<redis_watch> redis::watch(std::vector<std::string> keys) {
  const auto held = std::make_shared<backend::lease>(co_await exclusive_->reserve());
  redis_watch made{held};
  const redis_command command = keys.empty() ? redis_command{"PING"} : redis_command{"WATCH", keys};
  command_call request{command};
  request.harmless = true;
  co_await held->perform(request);
  co_return made;
}

task<redis_subscription> redis::subscribe(std::vector<std::string> channels) {
  return redis_subscription::open(exclusive_, "SUBSCRIBE", std::move(channels));
}

task<redis_subscription> redis::psubscribe(std::vector<std::string> patterns) {
  return redis_subscription::open(exclusive_, "PSUBSCRIBE", std::move(patterns));
}

task<slot_claims::verdict> redis::claim(std::string job, cron_slot slot) {
  constexpr auto script = "local last = redis.call('GET', KEYS[1]) "
                          "if not last or tonumber(last) < tonumber(ARGV[1]) then "
                          "redis.call('SET', KEYS[1], ARGV[1]) end return last";
  const auto last = co_await command<std::optional<std::int64_t>>(
      "EVAL", script, 1, "troupe:cron:" + job, slot.time_since_epoch().count());
  if (!last)
    co_return verdict{.won = true};
  const cron_slot previous{std::chrono::seconds{*last}};
  co_return verdict{previous < slot, previous};
}

} // namespace troupe
