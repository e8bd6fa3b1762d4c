#include "troupe/redis/connection.hpp"

#include "troupe/core/text.hpp"
#include "troupe/redis/habits.hpp"

#include <hiredis.h>

namespace troupe::redis_driver {
namespace {

constexpr std::uint16_t default_port = 6379;
/// hiredis moves all that it has been fed after every kilobyte that it has parsed.
constexpr std::size_t feed_size = 16 * std::size_t{1024};

redis_reply converted(const redisReply& raw) {
  switch (raw.type) {
  case REDIS_REPLY_NIL:
    return {};
  case REDIS_REPLY_INTEGER:
    return redis_reply{std::int64_t{raw.integer}};
  case REDIS_REPLY_ERROR:
    return redis_reply{redis_reply::refusal{{raw.str, raw.len}}};
  case REDIS_REPLY_ARRAY: {
    redis_reply::list items;
    items.reserve(raw.elements);
    for (const auto* each : std::span{raw.element, raw.elements})
      items.push_back(converted(*each));
    return redis_reply{std::move(items)};
  }
  default:
    return redis_reply{std::string{raw.str, raw.len}};
  }
}

const std::string* refusal_in(const redis_reply& reply) {
  const auto* refused = std::get_if<redis_reply::refusal>(&reply.value());
  return refused != nullptr ? &refused->text : nullptr;
}

bool is_message(const redis_reply& reply) {
  const auto* parts = std::get_if<redis_reply::list>(&reply.value());
  return parts != nullptr && parts->size() >= 3 && parts->front().text().ends_with("message");
}

/// Throws a refusal of the login.
void expect_welcome(const redis_reply& reply) {
  const auto* text = refusal_in(reply);
  if (text == nullptr)
    return;
  throw is_passing(*text) ? unreachable(*text) : unauthorized(*text);
}

} // namespace

login::login(const component_config& config) : url(backend::url_of(config, default_port)) {
  url.expect_servers(1);
  url.expect_options();
  if (!url.path.empty() && !parse_number<std::uint32_t>(url.path))
    throw invalid("must have a database's number for its path, or none");
  target.server = url.servers.front();
  if (config.tls || url.scheme == "rediss")
    target.tls.emplace(config.tls.value_or(client_tls{}));
}

command_call::command_call(const redis_command& sent) noexcept : commands(&sent, 1) {
  operation = name_of(sent);
}

connection::connection(std::shared_ptr<const login> access)
    : stream_connection(access->target), access_(std::move(access)),
      reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_)
    throw std::bad_alloc{};
  reader_->maxbuf = 4 * feed_size;
}

void connection::listen(listener* heard_by) noexcept {
  listener_ = heard_by;
  subscribed_ = spent_ = true;
}

task<> connection::greet(time_point deadline) {
  const auto& url = access_->url;
  if (!url.user.empty())
    expect_welcome(co_await ask({"AUTH", url.user, url.password}, deadline));
  else if (!url.password.empty())
    expect_welcome(co_await ask({"AUTH", url.password}, deadline));
  if (!url.path.empty() && url.path != "0")
    expect_welcome(co_await ask({"SELECT", url.path}, deadline));
  expect_welcome(co_await ask({"PING"}, deadline));
  // A proxy or a user's rights may not allow these.
  co_await ask({"CLIENT", "SETNAME", "troupe"}, deadline);
  if (const auto number = co_await ask({"CLIENT", "ID"}, deadline); refusal_in(number) == nullptr)
    id_ = number.integer();
}

task<redis_reply> connection::ask(redis_command command, time_point deadline) {
  write(command);
  for (;;) {
    co_await exchange(deadline);
    if (auto reply = next_reply())
      co_return std::move(*reply);
  }
}

void connection::encode(backend::call& request) {
  const auto commands = static_cast<const command_call&>(request).commands;
  for (const auto& each : commands)
    write(each);
  owed_.push_back(commands.size());
}

void connection::encode_ping() {
  write({"PING"});
  owed_.push_back(1);
}

void connection::write(const redis_command& command) {
  const fmt::format_int count{command.size()};
  output.append("*");
  output.append({count.data(), count.size()});
  output.append("\r\n");
  output.append(command.encoded());
}

void connection::parse() {
  while (auto reply = next_reply()) {
    if (!subscribed_ || !is_message(*reply))
      take(std::move(*reply));
    else if (listener_ != nullptr)
      listener_->on_message(std::move(*reply).items());
  }
}

std::optional<redis_reply> connection::next_reply() {
  for (;;) {
    void* raw = nullptr;
    if (redisReaderGetReply(reader_.get(), &raw) != REDIS_OK)
      throw unreachable(std::string{"its reply cannot be read: "} + reader_->errstr);
    if (const std::unique_ptr<void, void (*)(void*)> owned{raw, freeReplyObject}; owned)
      return converted(*static_cast<const redisReply*>(raw));
    if (input.empty())
      return std::nullopt;
    const auto piece = input.view().substr(0, feed_size);
    redisReaderFeed(reader_.get(), piece.data(), piece.size());
    input.consume(piece.size());
  }
}

void connection::take(redis_reply reply) {
  const auto* refused = refusal_in(reply);
  if (owed_.empty())
    throw unreachable(refused != nullptr ? *refused : "the server spoke unasked");
  if (refused != nullptr && !first_failure_) {
    first_failure_ = std::make_exception_ptr(redis_error{*refused});
    // After a failover, only a new connection finds the new primary.
    spent_ |= refused->starts_with("READONLY");
  }
  if (--owed_.front() > 0)
    return;
  owed_.pop_front();
  if (auto* request = head<command_call>())
    request->reply = std::move(reply);
  answered(std::exchange(first_failure_, {}));
}

void connection::on_lost() noexcept {
  if (listener_ != nullptr)
    listener_->on_lost();
}

} // namespace troupe::redis_driver
