#include "troupe/discovery/providers.hpp"

#include "troupe/discovery/named_endpoints.hpp"
#include "troupe/rpc/balancer.hpp"

namespace troupe::discovery {

struct providers::shared {
  shared(providers& owner, const std::string& service,
         const std::shared_ptr<const rpc::provider_options>& options, std::size_t writer)
      : named(options->endpoints.empty() ? nullptr
                                         : std::make_shared<named_endpoints>(
                                               options->endpoints, owner.log_.about(service))),
        calls(service, options, named ? named->places() : owner.cluster_->roll_of(service),
              owner.log_.about(service), owner.metrics_, writer) {}

  ~shared() {
    if (named)
      named->stop();
  }

  /// Null if the endpoints come from discovery.
  std::shared_ptr<named_endpoints> named;
  rpc::balancer calls;
};

task<std::shared_ptr<rpc::balancer>> providers::acquire(std::string service) {
  std::shared_ptr<shared> found;
  {
    const std::lock_guard lock{mutex_};
    const auto* home = &loop::here();
    auto& slot = held_[{service, home}];
    found = slot.lock();
    if (!found) {
      const auto given = configured_.find(service);
      const auto options = std::make_shared<rpc::provider_options>(
          given != configured_.end() ? given->second : rpc::provider_options{});
      slot = found = std::make_shared<shared>(
          *this, service, options, writers_.emplace(home, writers_.size()).first->second);
    }
  }
  if (found->named)
    co_await found->named->start();
  co_return std::shared_ptr<rpc::balancer>{found, &found->calls};
}

} // namespace troupe::discovery
