#include "troupe/discovery/named_endpoints.hpp"

#include "troupe/net/dial.hpp"

namespace troupe::discovery {
namespace {

using namespace std::chrono_literals;

/// Well within the default notice, so that a new address is known before the old one closes.
constexpr duration resolving_period = 2s;
constexpr duration resolving_timeout = 10s;
constexpr duration longest_first_wait = 2s;

bool is_v6(const net::address& number) {
  return number.host.contains(':');
}

} // namespace

named_endpoints::named_endpoints(const std::vector<rpc::fixed_endpoint>& given, logger log)
    : log_(std::move(log)) {
  for (const auto& each : given)
    names_.push_back({each.place});
}

task<> named_endpoints::start() {
  auto& home = loop::here();
  for (auto& each : names_) {
    if (each.following)
      continue;
    each.following = new fiber{log_.make_scope(home, log_.unit()), "resolving a name"};
    each.following->start([this, &each] { return follow(each); },
                          [self = shared_from_this()](const auto&) {});
  }
  co_await changed_.until([this] { return std::ranges::all_of(names_, &name::is_tried); },
                          home.now() + longest_first_wait);
}

void named_endpoints::stop() {
  for (const auto& each : names_)
    if (each.following)
      each.following->cancel();
}

task<> named_endpoints::follow(name& asked) {
  for (;;) {
    co_await resolve(asked);
    asked.is_tried = true;
    changed_.notify();
    co_await sleep(resolving_period);
  }
}

task<> named_endpoints::resolve(name& asked) {
  std::vector<net::address> numbers;
  try {
    numbers = co_await net::resolve(asked.given.address, loop::here().now() + resolving_timeout);
    asked.has_failed = false;
  } catch (const error& failure) {
    if (!std::exchange(asked.has_failed, true))
      log_.warn("{}", failure.message());
    co_return;
  }
  // A host with addresses of both families would otherwise count twice.
  if (!std::ranges::all_of(numbers, is_v6))
    std::erase_if(numbers, is_v6);
  std::ranges::sort(numbers, {}, &net::address::host);
  std::vector found(numbers.size(), asked.given);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    found[i].host_name = std::exchange(found[i].address, numbers[i]).host;
  if (std::exchange(asked.found, found) == found)
    co_return;
  places_->change([this](auto& all) {
    all.remote.clear();
    for (const auto& each : names_)
      all.remote.append_range(each.found);
  });
}

} // namespace troupe::discovery
