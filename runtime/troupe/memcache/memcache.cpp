#include "troupe/memcache/memcache.hpp"

#include "troupe/backend/pool.hpp"
#include "troupe/core/mix.hpp"
#include "troupe/core/task_group.hpp"
#include "troupe/core/text.hpp"
#include "troupe/memcache/connection.hpp"

#include <fmt/compile.h>

#include <set>

namespace troupe {
namespace {

using memcache_driver::request;

constexpr std::uint16_t default_port = 11211;
constexpr std::size_t max_key_size = 250;
using backend::any_depth;

net::server_url checked_url(const component_config& config) {
  auto url = backend::url_of(config, default_port);
  url.expect_servers();
  url.expect_options();
  if (!url.path.empty())
    throw invalid("must have no path");
  url.expect_whole_login();
  std::set<std::string> seen;
  for (const auto& each : url.servers)
    if (!seen.insert(each.text()).second)
      throw invalid("names a server twice");
  if (config.pool_size.value_or(SIZE_MAX) < url.servers.size())
    throw invalid("names more servers than pool_size allows connections");
  return url;
}

/// FNV-1a. Every process must agree on it, in every version.
std::uint64_t stable_hash(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char each : bytes)
    hash = (hash ^ static_cast<unsigned char>(each)) * 0x100000001b3;
  return hash;
}

/// The server takes more than 30 days for a date.
std::int64_t expiry_of(memcache::lifetime span) {
  using namespace std::chrono;
  if (!span)
    return 0;
  if (*span <= span->zero())
    return -1;
  const auto whole = ceil<seconds>(*span);
  if (whole <= days{30})
    return whole.count();
  const auto date = floor<seconds>(loop::here().host().wall()).time_since_epoch() + whole;
  return std::min<std::int64_t>(date.count(), INT32_MAX);
}

} // namespace

struct memcache::server {
  std::string name;
  std::uint64_t hash;
  std::unique_ptr<backend::pool> pool;
  /// What the last hook threw.
  std::optional<error> failure = {};
};

void memcache::check(const component_config& config) {
  checked_url(config);
}

memcache::memcache(const component_config& config) : outputs_(config.outputs) {
  const auto url = checked_url(config);
  const auto meter = std::make_shared<backend::meter>(config, "memcached");
  const auto tls = config.tls ? std::optional{net::tls_context{*config.tls}} : std::nullopt;
  const secret login{url.user.empty() ? "" : url.user + " " + url.password.reveal()};
  const auto size =
      config.pool_size ? *config.pool_size / url.servers.size() : default_connections_per_server;
  for (const auto& each : url.servers) {
    const auto make = [target = backend::stream_target{each, tls}, login] {
      return std::make_shared<memcache_driver::connection>(target, login);
    };
    servers_.emplace_back(
        each.text(), stable_hash(each.text()),
        std::make_unique<backend::pool>(meter, config,
                                        backend::pool_options{size, any_depth, any_depth, make}));
  }
}

memcache::~memcache() = default;

task<> memcache::connect() {
  co_await on_all(&backend::pool::connect);
  for (const auto& each : servers_)
    if (each.failure && each.failure->kind() != error_kind::unreachable)
      throw error{*each.failure};
}

task<> memcache::disconnect() {
  return on_all(&backend::pool::disconnect);
}

task<> memcache::ping() {
  return on_all(&backend::pool::ping);
}

/// Runs the hook of every pool at once, and throws if all of them fail.
task<> memcache::on_all(task<> (backend::pool::*hook)()) {
  condition changed;
  task_group running{fiber::of(co_await boost::asio::this_coro::executor), changed};
  for (auto& each : servers_)
    running.spawn(
        "a server's hook", [&each, hook] { return (*each.pool.*hook)(); },
        [&](const std::exception_ptr& thrown) {
          if (thrown && is_cancellation(thrown))
            return;
          const auto before =
              std::exchange(each.failure, thrown ? std::optional{to_error(thrown)} : std::nullopt);
          if (servers_.size() > 1 && each.failure && !before)
            outputs_->log.warn("{} is not answering: {}", each.name, each.failure->message());
        });
  co_await running.join();
  if (std::ranges::all_of(servers_, [](const auto& each) { return each.failure.has_value(); }))
    throw error{*servers_.front().failure};
}

/// Rendezvous hashing: adding or removing a server moves only the keys that it gains or had.
std::size_t memcache::place_of(std::string_view key) const {
  if (key.empty() || key.size() > max_key_size || std::ranges::any_of(key, [](char c) {
        return static_cast<unsigned char>(c) <= ' ' || c == 0x7f;
      }))
    throw memcache_error{"a key must have 1 to 250 bytes, and no space or control character"};
  if (servers_.size() == 1)
    return 0;
  const auto score = [hash = stable_hash(key)](const server& each) {
    return mix(hash ^ each.hash);
  };
  return static_cast<std::size_t>(std::ranges::max_element(servers_, {}, score) - servers_.begin());
}

task<> memcache::perform(std::string_view key, request& made) {
  return servers_[place_of(key)].pool->perform(made);
}

task<std::optional<std::string>> memcache::get(std::string key) {
  auto found = co_await get_item(std::move(key));
  co_return found ? std::optional{std::move(found->value)} : std::nullopt;
}

task<std::optional<memcache::item>> memcache::get_item(std::string key) {
  request made;
  made.operation = "get";
  made.harmless = true;
  made.line = fmt::format(FMT_COMPILE("gets {}\r\n"), key);
  co_await perform(key, made);
  co_return made.found.empty() ? std::nullopt : std::optional{std::move(made.found[0].second)};
}

task<std::map<std::string, std::string>> memcache::get_many(std::vector<std::string> keys) {
  std::map<std::size_t, request> requests;
  for (const auto& key : keys) {
    auto& line = requests[place_of(key)].line;
    line.append(line.empty() ? "get " : " ").append(key);
  }
  for (auto& [place, made] : requests) {
    made.operation = "get";
    made.harmless = true;
    made.line += "\r\n";
    servers_[place].pool->start(made);
  }
  std::map<std::string, std::string> values;
  for (auto& [place, made] : requests) {
    co_await made.finished();
    for (auto& [key, found] : made.found)
      values.emplace(std::move(key), std::move(found.value));
  }
  co_return values;
}

task<> memcache::set(std::string key, std::string value, lifetime span) {
  if (!co_await store("set", std::move(key), std::move(value), span))
    throw memcache_error{"the server did not store the value"};
}

task<bool> memcache::add(std::string key, std::string value, lifetime span) {
  return store("add", std::move(key), std::move(value), span);
}

task<bool> memcache::cas(std::string key, std::string value, std::uint64_t version, lifetime span) {
  return store("cas", std::move(key), std::move(value), span, version);
}

task<bool> memcache::store(std::string_view verb, std::string key, std::string value, lifetime span,
                           std::optional<std::uint64_t> version) {
  if (value.size() > memcache_driver::max_value)
    throw memcache_error{"no server takes a value of more than 1 GiB"};
  request made;
  made.operation = verb;
  made.line = fmt::format(FMT_COMPILE("{} {} 0 {} {}{}\r\n"), verb, key, expiry_of(span),
                          value.size(), version ? fmt::format(" {}", *version) : "");
  made.value = std::move(value);
  co_await perform(key, made);
  co_return made.verdict == "STORED";
}

task<std::optional<std::uint64_t>> memcache::incr(std::string key, std::uint64_t amount) {
  return count("incr", std::move(key), amount);
}

task<std::optional<std::uint64_t>> memcache::decr(std::string key, std::uint64_t amount) {
  return count("decr", std::move(key), amount);
}

task<std::optional<std::uint64_t>> memcache::count(std::string_view verb, std::string key,
                                                   std::uint64_t amount) {
  request made;
  made.operation = verb;
  made.line = fmt::format("{} {} {}\r\n", verb, key, amount);
  co_await perform(key, made);
  co_return parse_number<std::uint64_t>(trim(made.verdict));
}

task<bool> memcache::remove(std::string key) {
  request made;
  made.operation = "delete";
  made.line = fmt::format("delete {}\r\n", key);
  co_await perform(key, made);
  co_return made.verdict == "DELETED";
}

} // namespace troupe
