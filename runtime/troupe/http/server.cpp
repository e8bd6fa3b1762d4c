#include "troupe/http/server.hpp"

#include "troupe/http/exchange.hpp"

namespace troupe::http {

server::server(loop& home, endpoint options, std::shared_ptr<net::listener> source,
               std::shared_ptr<const probes> process, telemetry outputs, condition& changed)
    : home_(home), options_(std::move(options)), probes_(std::move(process)), changed_(changed),
      telemetry_(std::move(outputs)), writer_(home.host()),
      acceptor_(home, std::move(source), telemetry_.log,
                [this](net::arrival accepted) { accept(std::move(accepted)); }) {
  publish_load();
}

server::~server() {
  give_up_handlers();
  connections_.clear_and_dispose(std::default_delete<connection>{});
  telemetry_.connections = 0;
}

template <class Visit>
void server::for_each_connection(Visit visit) {
  for (auto next = connections_.begin(); next != connections_.end();)
    visit(*next++);
}

void server::serve(const router& routes, task_group& handlers) {
  router_ = &routes;
  handlers_ = &handlers;
  publish_load();
  if (waiting_ > 0)
    proceed_all();
}

void server::hold() {
  router_ = nullptr;
  handlers_ = nullptr;
  publish_load();
}

void server::close() {
  if (std::exchange(closing_, true))
    return;
  acceptor_.close();
  proceed_all();
}

void server::give_up_handlers() {
  for_each_connection([](connection& each) { each.give_up_handler(); });
}

std::size_t server::drop_connections() {
  // If the loop was held up until now, requests have yet to be read and refused.
  for_each_connection([](connection& each) { each.catch_up(); });
  std::size_t interrupted = 0;
  for_each_connection([&](connection& each) { interrupted += each.drop() ? 1 : 0; });
  return interrupted;
}

void server::proceed_all() {
  for_each_connection([](connection& each) { each.proceed(); });
}

void server::accept(net::arrival accepted) {
  if (accepted.is_surplus)
    pressure_.note_surplus();
  auto* added = new connection{*this, std::move(accepted)};
  connections_.push_back(*added);
  publish_load();
  added->proceed();
}

void server::remove(connection& ended) {
  connections_.erase_and_dispose(connections_.iterator_to(ended),
                                 std::default_delete<connection>{});
  publish_load();
  if (connections_.empty())
    changed_.notify();
}

void server::publish_load() {
  telemetry_.connections.store(connections_.size(), std::memory_order_relaxed);
  acceptor_.set_load(connections_.size(), router_ != nullptr);
}

std::unique_ptr<exchange> server::lend_exchange() {
  if (spare_.empty())
    return std::make_unique<exchange>(options_.limits);
  auto lent = std::move(spare_.back());
  spare_.pop_back();
  return lent;
}

void server::take_back(std::unique_ptr<exchange> used) {
  constexpr std::size_t most_spare = 64;
  if (spare_.size() < most_spare && !used->is_bloated())
    spare_.push_back(std::move(used));
}

} // namespace troupe::http
