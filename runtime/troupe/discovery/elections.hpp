#pragma once

#include "troupe/discovery/store.hpp"
#include "troupe/discovery/term.hpp"

namespace troupe::discovery {

/// This process's bids, and the lease that they stand under. Its owner locks around it.
class elections {
public:
  void stand(std::string key, std::string name, std::shared_ptr<term> candidate);
  void withdraw(const std::string& key) { bids_.erase(key); }
  bool has_bid_for(std::string_view name) const;

  /// The keys of all bids or, when it is leaving, of those that have won.
  std::vector<std::string> keys(bool is_leaving) const;

  void renew(std::int64_t lease, time_point since, duration ttl) noexcept;
  bool is_own(const store_listener::entry& stored) const noexcept {
    return lease_ != 0 && stored.lease == lease_;
  }

  /// Tells each candidate that has won or lost. One that is leaving wins nothing more.
  void count_votes(const store_listener::entries& seen, bool is_leaving);

private:
  struct bid {
    std::string name;
    std::shared_ptr<term> candidate;
  };

  std::map<std::string, bid> bids_;
  std::int64_t lease_ = 0;
  time_point renewed_;
  duration ttl_{};
};

} // namespace troupe::discovery
