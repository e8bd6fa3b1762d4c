#pragma once

#include "troupe/discovery/store.hpp"

namespace troupe::test {

/// Stands in for etcd, in a cluster of one process.
class memory_store final : public discovery::store {
public:
  static constexpr std::string_view scheme = "etcd";

  /// `reachable` is looked at ten times for each `ttl`.
  memory_store(const discovery::table& keys, const std::optional<client_tls>& /*tls*/,
               std::shared_ptr<const bool> reachable)
      : ttl_(keys.ttl), reachable_(std::move(reachable)) {}

  task<> run(discovery::store_listener& events) override;
  task<> leave() override { co_return; }

private:
  void renew(discovery::store_listener& events);
  void write_differences(discovery::store_listener& events);

  duration ttl_;
  std::shared_ptr<const bool> reachable_;
  std::int64_t lease_ = 0;
  std::int64_t revision_ = 0;
  time_point expires_ = time_point::min();
};

} // namespace troupe::test
