#include "troupe/unit/ports.hpp"

#include "troupe/unit/seat.hpp"

namespace troupe {

void ports::enroll(service_hooks& service, service_offer& into) {
  const auto& spec = *seat_.spec;
  service.routes(into.routes);
  service.methods(into.methods);
  enroll_http(into.routes);
  if (!into.methods.empty()) {
    if (!rpc_) {
      rpc_ = std::make_unique<rpc::server>(seat_.actor.home(), spec.name, spec.rpc, outputs(),
                                           seat_.changed);
      all_.push_back(rpc_.get());
    }
    if (spec.rpc && spec.rpc->listen)
      listen(*spec.rpc);
  }
  if (!spec.grpc)
    return;
  const auto source = seat_.sockets->at(protocol::grpc, spec.grpc->listen);
  if (!grpc_)
    grpc_ = seat_.app->make_grpc(
        {*spec.grpc, source, {seat_.app, &seat_.app->readiness}, outputs(), seat_.changed});
  into.grpc = grpc_->enroll([&](grpc_registry& registry) { service.grpc_methods(registry); });
  if (into.grpc && !std::ranges::contains(all_, grpc_.get())) {
    all_.push_back(grpc_.get());
    announce(protocol::grpc, *source, "grpc");
  }
}

void ports::enroll_http(const http::router& routes) {
  const auto& spec = *seat_.spec;
  if (http_ || routes.empty())
    return;
  if (!spec.http) {
    if (spec.kind == unit_kind::service && seat_.index == 0 && !spec.rpc && !spec.grpc)
      seat_.actor.log().warn("has routes, but no http address in its config to serve them on");
    return;
  }
  const auto source = seat_.sockets->at(protocol::http, spec.http->listen, spec.http->inherited);
  http_ = std::make_unique<http::server>(
      seat_.actor.home(), *spec.http, source,
      std::shared_ptr<const http::probes>{seat_.app, &seat_.app->readiness}, outputs(),
      seat_.changed);
  all_.push_back(http_.get());
  announce(protocol::http, *source, spec.http->tls ? "https" : "http");
}

net::address ports::listen(const rpc::endpoint& options) {
  if (!rpc_)
    throw std::logic_error{"env.listen is for a service that has RPC methods"};
  if (!options.listen)
    throw std::invalid_argument{"env.listen needs an address"};
  const auto source = seat_.sockets->at(protocol::rpc, *options.listen);
  if (rpc_->listen(options, source))
    announce(protocol::rpc, *source, "rpc");
  if (is_advertised_)
    advertise();
  return source->bound().value();
}

void ports::serve(const service_offer& registered, task_group& handlers) {
  // What has been waiting is handled in these calls, and may fail the unit.
  const auto is_ready = [this] { return seat_.life.current() == state::ready; };
  if (rpc_ && is_ready()) {
    if (!roll_) {
      roll_ = seat_.app->cluster->roll_of(seat_.spec->name);
      roll_->change([this](auto& places) { places.local.push_back(rpc_->door()); });
    }
    advertise();
    rpc_->serve(registered.methods, handlers);
  }
  if (http_ && is_ready())
    http_->serve(registered.routes, handlers);
  if (registered.grpc && is_ready())
    grpc_->serve(*registered.grpc, handlers);
}

void ports::advertise() {
  is_advertised_ = true;
  const auto before = std::exchange(adverts_, {});
  rpc_->each_listener([this](const rpc::endpoint& options, const net::address& bound) {
    rpc::location place{.address = options.advertise.value_or(bound),
                        .weight = options.weight,
                        .labels = {options.labels.begin(), options.labels.end()}};
    if (place.address.port == 0)
      place.address.port = bound.port;
    adverts_.push_back(seat_.app->cluster->advertise(seat_.spec->name, place));
  });
}

void ports::withdraw() noexcept {
  is_advertised_ = false;
  adverts_.clear();
}

void ports::shut_door() noexcept {
  if (const auto left = std::exchange(roll_, nullptr))
    left->change([this](auto& places) { std::erase(places.local, rpc_->door()); });
  if (rpc_ && seat_.retiring)
    rpc_->shut_door();
}

duration ports::patience() const {
  const auto& spec = *seat_.spec;
  const auto usual = rpc_ ? rpc::limits{}.request_timeout : duration::max();
  return std::min({http_ ? spec.http->limits.request_timeout : duration::max(),
                   rpc_ && spec.rpc ? spec.rpc->limits.request_timeout : usual,
                   grpc_ ? spec.grpc->limits.request_timeout : duration::max()});
}

void ports::hold() {
  std::ranges::for_each(all_, &net::port::hold);
}

void ports::close() {
  std::ranges::for_each(all_, &net::port::close);
}

bool ports::drained() const noexcept {
  return std::ranges::all_of(all_, &net::port::drained);
}

void ports::give_up_handlers() {
  std::ranges::for_each(all_, &net::port::give_up_handlers);
}

std::size_t ports::drop_connections() {
  std::size_t interrupted = 0;
  for (auto* each : all_)
    interrupted += each->drop_connections();
  return interrupted;
}

telemetry ports::outputs() const {
  return {seat_.actor.log(), seat_.app->metrics,        {seat_.spec->name, seat_.index},
          seat_.spans.get(), seat_.vitals->connections, seat_.vitals->requests};
}

void ports::announce(protocol spoken, const net::listener& source, std::string_view scheme) const {
  if (const auto bound = source.bound(); bound && seat_.index == 0)
    seat_.actor.log().info(
        {{"event", "listening"}, {"protocol", name_of(spoken)}, {"address", bound->text()}},
        "listening on {}://{}", scheme, bound->text());
}

} // namespace troupe
