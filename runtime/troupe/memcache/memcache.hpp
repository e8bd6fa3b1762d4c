#pragma once

#include "troupe/core/component.hpp"

#include <map>
#include <stdexcept>
#include <vector>

namespace troupe {

namespace backend {
class pool;
}

namespace memcache_driver {
struct request;
}

/// What a server refused, such as a value that is too large, or a key that none would take.
class memcache_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The driver for `memcache://USER:PASSWORD@HOST:11211,HOST:11211`. Register it with
/// `app.use<troupe::memcache>()`.
///
/// Each key belongs to one server, whatever their order, and to no other while that one is down. A
/// key has 1 to 250 bytes, and no space or control character.
class memcache final : public component {
public:
  static constexpr std::string_view scheme = "memcache";
  static constexpr std::size_t default_connections_per_server = 128;

  /// It is rounded up to seconds. Without one, a value stays until it is evicted.
  using lifetime = std::optional<duration>;

  struct item {
    std::string value;
    /// For `cas`.
    std::uint64_t version = 0;
  };

  static void check(const component_config& config);
  explicit memcache(const component_config& config);
  ~memcache() override;

  task<> connect() override;
  task<> disconnect() override;
  /// Fails only if no server answers.
  task<> ping() override;

  task<std::optional<std::string>> get(std::string key);
  task<std::optional<item>> get_item(std::string key);

  /// Those that are found. The servers are asked at once.
  task<std::map<std::string, std::string>> get_many(std::vector<std::string> keys);

  task<> set(std::string key, std::string value, lifetime span = {});

  /// False if the key exists.
  task<bool> add(std::string key, std::string value, lifetime span = {});

  /// False if the key has changed or gone since `get_item` gave `version`.
  task<bool> cas(std::string key, std::string value, std::uint64_t version, lifetime span = {});

  /// The new number; empty if there is no such key. `decr` stops at zero.
  task<std::optional<std::uint64_t>> incr(std::string key, std::uint64_t amount = 1);
  task<std::optional<std::uint64_t>> decr(std::string key, std::uint64_t amount = 1);

  /// False if there was no such key.
  task<bool> remove(std::string key);

private:
  struct server;

  std::size_t place_of(std::string_view key) const;
  task<> perform(std::string_view key, memcache_driver::request& made);
  task<bool> store(std::string_view verb, std::string key, std::string value, lifetime span,
                   std::optional<std::uint64_t> version = {});
  task<std::optional<std::uint64_t>> count(std::string_view verb, std::string key,
                                           std::uint64_t amount);
  task<> on_all(task<> (backend::pool::*hook)());

  std::shared_ptr<const component_outputs> outputs_;
  std::vector<server> servers_;
};

} // namespace troupe
