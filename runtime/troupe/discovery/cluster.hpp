#pragma once

#include "troupe/core/result.hpp"
#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/discovery/elections.hpp"
#include "troupe/discovery/options.hpp"
#include "troupe/discovery/records.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/rpc/roll.hpp"

#include <set>

namespace troupe::discovery {

/// Keeps something in force until the last copy is destroyed, on any thread.
using registration = std::shared_ptr<const void>;

/// Who serves what: in this process and, given a store, in the others. Any thread may call it.
class cluster final : public std::enable_shared_from_this<cluster>, private store_listener {
public:
  /// `describe` gives this process's record, but for its id. Any thread may call it.
  cluster(std::string id, logger log, std::function<node_record()> describe);

  /// Runs the store on `home`. `first_outcome` is called there, with success once it is connected,
  /// and before that with a failure if the store refuses or `connect_timeout` passes.
  void connect(loop& home, options given, std::function<void(const result<>&)> first_outcome);

  /// Takes the endpoints out for good, and the bids that have not won.
  void begin_leaving();

  /// Takes all the rest out. `done` is called on the store's loop, by `deadline`.
  void disconnect(time_point deadline, callback done);

  /// Has the node's record written again.
  void note_change();

  /// Has other processes call `service` there. A wildcard host is replaced.
  [[nodiscard]] registration advertise(const std::string& service, const rpc::location& place);

  /// Enters the election for `name`.
  [[nodiscard]] registration stand(const std::string& name, std::shared_ptr<term> candidate);

  /// It follows discovery for as long as it is held.
  std::shared_ptr<rpc::roll> roll_of(const std::string& service);

  std::vector<rpc::location> endpoints(const std::string& service) const;

  /// This process comes first.
  std::vector<node_record> nodes() const;

private:
  struct advert {
    std::string service;
    rpc::location place;
  };

  /// What belongs to the store's loop.
  struct session;

  std::map<std::string, std::string> wanted() const override;
  const entries& seen() const override { return seen_; }
  void on_listed(entries all) override;
  void on_changed(std::string key, std::optional<entry> now) override;
  void on_lease(std::int64_t lease, time_point since, duration ttl) override;
  void on_connected(std::string own_host) override;
  void on_failure(const error& cause) override;

  registration until_dropped(unique_function<void(cluster&)> undo);
  node_record own_record() const;

  // These need the lock.
  void wake_store() const;
  bool is_listed(const std::string& service) const;
  net::address public_address(net::address bound) const;
  std::vector<rpc::location> locations(const std::string& service) const;
  void refresh_roll(const std::string& service);
  void refresh_rolls();

  const std::string id_;
  const logger log_;
  const std::function<node_record()> describe_;
  std::shared_ptr<session> session_;

  mutable std::mutex mutex_;
  /// Null without a store.
  std::shared_ptr<loop> home_;
  std::string own_host_;
  std::map<std::uint64_t, advert> adverts_;
  elections elections_;
  std::uint64_t registrations_ = 0;
  std::map<std::string, std::weak_ptr<rpc::roll>> rolls_;
  /// Only the store's loop changes it.
  entries seen_;
  /// What has vanished around an outage, and is still called. Its owner may only be late to return.
  entries doubtful_;
  bool is_lenient_ = false;
  bool is_leaving_ = false;
};

} // namespace troupe::discovery
