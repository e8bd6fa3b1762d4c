#pragma once

#include "troupe/rpc/endpoint.hpp"
#include "troupe/rpc/methods.hpp"

namespace troupe {

namespace rpc {

class balancer;

struct call_options {
  /// In place of the provider's. The deadline of the request that is being served ends a call too.
  std::optional<duration> timeout = {};
  /// Only endpoints that have all of these are called.
  label_map labels = {};
  label_map metadata = {};
  std::optional<rpc::encoding> encoding = {};
};

/// One call, before it has an endpoint.
struct outgoing {
  std::string method;
  payload argument;
  repeat retry = repeat::never;
  bool is_oneway = false;
  /// May be null.
  std::shared_ptr<const call_options> options = {};
};

/// What one endpoint has said to a broadcast.
template <class Reply>
struct broadcast_reply {
  /// Its address; "local" for the callee in this process.
  std::string endpoint;
  result<Reply> reply;
};

/// One instance's hold on a provider.
struct provider_hold {
  std::string service;
  /// Null once it has been released.
  std::shared_ptr<balancer> shared;
};

} // namespace rpc

/// A unit's way to call a service, in this process or in others. Use it on the unit's loop.
/// Arguments are copied before a call returns.
///
/// A call throws what its handler threw. Otherwise it throws `unreachable`, `overloaded` or
/// `timed_out` if it was not run, and `outcome_unknown` if it may have been.
class provider {
public:
  provider() = default;
  explicit provider(std::shared_ptr<const rpc::provider_hold> hold) noexcept
      : hold_(std::move(hold)) {}

  /// The same provider, whose calls have these options on top of its own.
  provider with(rpc::call_options options) const;

  template <class Argument, class Reply>
  task<Reply> call(const rpc::method<Argument, Reply>& method,
                   const std::type_identity_t<Argument>& argument = {}) const {
    return decoded<Reply>(send(prepare(method.name, argument, method.retry)));
  }

  template <class Reply = rpc::nothing, class Argument = rpc::nothing>
  task<Reply> call(std::string_view method, const Argument& argument = {}) const {
    return decoded<Reply>(send(prepare(method, argument)));
  }

  /// Sends a call that gets no reply, not even an error, and returns once it is on its way.
  template <class Argument = rpc::nothing>
  task<> notify(std::string_view method, const Argument& argument = {}) const {
    return send_oneway(prepare(method, argument));
  }

  /// Calls every endpoint at once, those that are set aside too, and waits for all.
  template <class Reply = rpc::nothing, class Argument = rpc::nothing>
  task<std::vector<rpc::broadcast_reply<Reply>>> broadcast(std::string_view method,
                                                           const Argument& argument = {}) const {
    return all_decoded<Reply>(send_to_all(prepare(method, argument)));
  }

private:
  using raw_replies = std::vector<rpc::broadcast_reply<rpc::payload>>;

  template <class Argument>
  rpc::outgoing prepare(std::string_view method, const Argument& argument,
                        rpc::repeat retry = rpc::repeat::never) const {
    rpc::outgoing made{std::string{method}, {encoding(), {}}, retry, false, options_};
    rpc::detail::write(made.argument, argument);
    return made;
  }

  template <class Reply>
  static result<Reply> decode(const rpc::payload& reply) {
    try {
      return rpc::detail::read<Reply>(reply.format, reply.bytes);
    } catch (const error& failure) {
      return unexpected_reply(failure);
    }
  }

  template <class Reply>
  static task<Reply> decoded(task<rpc::payload> pending) {
    co_return decode<Reply>(co_await std::move(pending)).value();
  }

  template <class Reply>
  static task<std::vector<rpc::broadcast_reply<Reply>>> all_decoded(task<raw_replies> pending) {
    std::vector<rpc::broadcast_reply<Reply>> all;
    for (auto& [endpoint, reply] : co_await std::move(pending))
      all.push_back({std::move(endpoint), reply ? decode<Reply>(reply.value()) : reply.error()});
    co_return all;
  }

  /// Throws if the provider cannot be used here and now.
  const std::shared_ptr<rpc::balancer>& shared() const;
  rpc::encoding encoding() const;
  task<rpc::payload> send(rpc::outgoing call) const;
  task<> send_oneway(rpc::outgoing call) const;
  task<raw_replies> send_to_all(rpc::outgoing call) const;
  static error unexpected_reply(const error& cause);

  std::shared_ptr<const rpc::provider_hold> hold_;
  std::shared_ptr<const rpc::call_options> options_;
};

} // namespace troupe
