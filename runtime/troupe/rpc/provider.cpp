#include "troupe/rpc/provider.hpp"

#include "troupe/core/wording.hpp"
#include "troupe/rpc/balancer.hpp"

namespace troupe {

provider provider::with(rpc::call_options options) const {
  if (options_) {
    options.timeout = options.timeout ? options.timeout : options_->timeout;
    options.encoding = options.encoding ? options.encoding : options_->encoding;
    options.labels.insert_range(options_->labels);
    options.metadata.insert_range(options_->metadata);
  }
  auto copy = *this;
  copy.options_ = std::make_shared<rpc::call_options>(std::move(options));
  return copy;
}

const std::shared_ptr<rpc::balancer>& provider::shared() const {
  if (!hold_)
    throw std::logic_error{"the provider is empty; env.provider fills it"};
  if (!hold_->shared)
    throw unavailable("the provider for " + quote(hold_->service) + " has been released");
  if (loop::current() != &hold_->shared->home())
    throw std::logic_error{"a provider belongs to the loop of the unit that holds it"};
  return hold_->shared;
}

rpc::encoding provider::encoding() const {
  const auto usual = shared()->options().encoding;
  return options_ ? options_->encoding.value_or(usual) : usual;
}

task<rpc::payload> provider::send(rpc::outgoing call) const {
  return rpc::balancer::call(shared(), std::move(call));
}

task<> provider::send_oneway(rpc::outgoing call) const {
  call.is_oneway = true;
  return [](task<rpc::payload> pending) -> task<> {
    co_await std::move(pending);
  }(send(std::move(call)));
}

task<provider::raw_replies> provider::send_to_all(rpc::outgoing call) const {
  return rpc::balancer::broadcast(shared(), std::move(call));
}

error provider::unexpected_reply(const error& cause) {
  return unavailable(50200, "the reply is not as expected: " + cause.message());
}

} // namespace troupe
