#include "troupe/discovery/elections.hpp"

#include "troupe/discovery/keys.hpp"

#include <algorithm>

namespace troupe::discovery {
namespace {

/// Of the lease's time since its last renewal, in percent: when a leader begins to stop, and when
/// it must have.
constexpr int step_down_share = 60;
constexpr int stopped_share = 90;

} // namespace

void elections::stand(std::string key, std::string name, std::shared_ptr<term> candidate) {
  bids_.emplace(std::move(key), bid{std::move(name), std::move(candidate)});
}

bool elections::has_bid_for(std::string_view name) const {
  return std::ranges::any_of(bids_, [&](const auto& each) { return each.second.name == name; });
}

std::vector<std::string> elections::keys(bool is_leaving) const {
  std::vector<std::string> found;
  for (const auto& [key, each] : bids_)
    if (!is_leaving || each.candidate->token != 0)
      found.push_back(key);
  return found;
}

void elections::renew(std::int64_t lease, time_point since, duration ttl) noexcept {
  lease_ = lease;
  renewed_ = since;
  ttl_ = ttl;
}

/// The oldest bid wins. What is seen may be behind, but bids that have gone never come back, and
/// one counts only under the lease that is being renewed.
void elections::count_votes(const store_listener::entries& seen, bool is_leaving) {
  const auto now = loop::here().now();
  const auto step_down_at = renewed_ + ttl_ * step_down_share / 100;
  for (const auto& [key, each] : bids_) {
    auto& office = *each.candidate;
    const auto own = seen.find(key);
    const auto rivals = discovery::keys::under(seen, discovery::keys::election(each.name));
    const bool leads = own != seen.end() && is_own(own->second) &&
                       std::ranges::none_of(rivals, [&](const auto& rival) {
                         return rival.second.created < own->second.created;
                       });
    const bool is_elected = office.token != 0;
    if (is_elected ? office.step_down_at.load() <= now
                   : !leads || is_leaving || step_down_at <= now)
      continue;
    const bool stays = leads && (!is_elected || office.token == own->second.created);
    office.step_down_at = stays ? step_down_at : now;
    if (stays) {
      office.ends_at = renewed_ + ttl_ * stopped_share / 100;
      office.token = own->second.created;
    }
    if (!is_elected || !stays)
      office.home->post([told = each.candidate] {
        if (told->on_news)
          told->on_news();
      });
  }
}

} // namespace troupe::discovery
