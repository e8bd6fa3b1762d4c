#pragma once

#include "troupe/etcd/gateway.hpp"

#include <set>

namespace troupe::etcd_driver {

/// Keeps one lease, and a copy of every key under the cluster's path. After any failure it turns to
/// the next member and lists the keys afresh, since a watch that is resumed can miss a deletion.
class session {
public:
  session(const discovery::table& given, const std::optional<client_tls>& tls)
      : gateway_(given, tls), ttl_(given.ttl) {}

  task<> run(discovery::store_listener& events);
  task<> leave();

private:
  task<> stay_connected();
  task<> renew();
  task<> keep_lease();
  task<> list();
  task<> watch();
  task<> check_watch();
  task<> keep_keys();
  task<std::int64_t> write_differences();
  std::string range() const;
  std::string full_key(std::string_view key) const;
  duration patience() const;

  gateway gateway_;
  duration ttl_;
  discovery::store_listener* events_ = nullptr;
  std::int64_t lease_ = 0;
  time_point renewed_;
  /// Up to which the copy is complete.
  std::int64_t revision_ = 0;
  /// The keys that have been written under this lease.
  std::set<std::string> written_;
};

} // namespace troupe::etcd_driver
