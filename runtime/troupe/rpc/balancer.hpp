#pragma once

#include "troupe/observe/span.hpp"
#include "troupe/observe/status_meter.hpp"
#include "troupe/rpc/peer.hpp"
#include "troupe/rpc/provider.hpp"
#include "troupe/rpc/roll.hpp"

namespace troupe::rpc {

/// One loop's calls to one service: which endpoint each goes to, and where it is tried next. All
/// the units on that loop share it, and its connections.
class balancer {
public:
  /// `writer` tells the loops' metrics apart.
  balancer(std::string service, std::shared_ptr<const provider_options> options,
           std::shared_ptr<const roll> places, logger log, metric_registry& metrics,
           std::size_t writer);
  ~balancer();

  loop& home() const noexcept { return home_; }
  const provider_options& options() const noexcept { return *options_; }

  static task<payload> call(std::shared_ptr<balancer> self, outgoing sent);
  static task<std::vector<broadcast_reply<payload>>> broadcast(std::shared_ptr<balancer> self,
                                                               outgoing sent);

private:
  /// One of the two, or neither if there is nowhere to call.
  struct target {
    std::shared_ptr<door> local = {};
    std::shared_ptr<peer> remote = {};

    friend bool operator==(const target&, const target&) = default;
  };

  class journey;

  static task<payload> travel(std::shared_ptr<balancer> self, outgoing sent, target only);
  void refresh();
  target choose(journey& call);
  std::shared_ptr<door> choose_door(const journey& call, bool serving);
  std::shared_ptr<peer> choose_peer(journey& call);

  loop& home_ = loop::here();
  std::string service_;
  std::shared_ptr<const provider_options> options_;
  std::shared_ptr<const roll> places_;
  logger log_;
  status_meter meter_;
  std::uint64_t version_ = 0;
  std::vector<std::shared_ptr<door>> doors_;
  std::vector<std::shared_ptr<peer>> peers_;
  std::size_t next_door_ = 0;
  std::size_t calls_ = 0;
  /// The metadata of the request that is being sent, so that its memory is used again.
  std::string metadata_;
};

} // namespace troupe::rpc
