#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/secret.hpp"
#include "troupe/net/tls_options.hpp"

#include <functional>
#include <map>

namespace troupe::discovery {

/// The keys of `[discovery]`.
struct table : net::tls_options {
  /// Without it, discovery is of this process only.
  std::optional<secret> url;
  secret password;
  /// How long after a process has vanished its entries do.
  duration ttl = std::chrono::seconds{10};
  duration connect_timeout = std::chrono::seconds{10};
  /// The host that stands for a wildcard; by default, the one from which the store is reached.
  std::string advertise;
};
BOOST_DESCRIBE_STRUCT(table, (net::tls_options), (url, password, ttl, connect_timeout, advertise))

/// What a store tells of itself and asks for. Keys are relative to the cluster's own path.
class store_listener {
public:
  struct entry {
    std::string value;
    /// Rises with every key that is made.
    std::int64_t created = 0;
    std::int64_t lease = 0;
  };
  using entries = std::map<std::string, entry, std::less<>>;

  /// What this process's keys should be. `changed` is notified whenever that or `seen` may differ.
  virtual std::map<std::string, std::string> wanted() const = 0;
  virtual const entries& seen() const = 0;

  virtual void on_listed(entries all) = 0;
  /// `now` is empty if the key is gone.
  virtual void on_changed(std::string key, std::optional<entry> now) = 0;

  /// The lease lasts for `ttl` from `since` at least. 0 stands for none.
  virtual void on_lease(std::int64_t lease, time_point since, duration ttl) = 0;

  /// `own_host` is this machine's address as the store sees it.
  virtual void on_connected(std::string own_host) = 0;

  /// The store tries again, whatever the cause.
  virtual void on_failure(const error& cause) = 0;

  condition changed;

protected:
  ~store_listener() = default;
};

/// Keys that the processes of a cluster share, each kept only while its writer renews a lease.
/// Derive from it, give the class a `scheme` and a constructor from a `table` and an optional
/// `client_tls`, and register it with `app::use`. It lives on the discovery loop.
class store {
public:
  virtual ~store() = default;

  /// Keeps the lease, writes what is wanted and follows what changes, until it is cancelled.
  virtual task<> run(store_listener& events) = 0;

  /// Gives the lease up. It runs after `run`, and is cancelled if it takes long.
  virtual task<> leave() = 0;
};

/// Throws `invalid`, with a text that continues "url ...", if the table cannot work. Starts
/// nothing.
using store_maker =
    std::function<std::unique_ptr<store>(const table&, const std::optional<client_tls>&)>;

} // namespace troupe::discovery
