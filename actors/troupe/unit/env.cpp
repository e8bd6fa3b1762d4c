#include "troupe/unit/env.hpp"

#include "troupe/core/wording.hpp"
#include "troupe/unit/instance.hpp"

#include <boost/asio/post.hpp>
#include <boost/core/demangle.hpp>

namespace troupe {

const std::string& env::name() const noexcept {
  return owner_.seat().spec->name;
}

std::size_t env::index() const noexcept {
  return owner_.seat().index;
}

const logger& env::log() const noexcept {
  return owner_.seat().actor.log();
}

time_point env::now() const {
  return owner_.seat().actor.home().now();
}

bool env::stopping() const {
  return owner().is_stopping();
}

void env::fail(error cause) {
  owner().fail(cause);
}

boost::asio::any_io_executor env::executor() const {
  return fiber_ptr{new fiber{owner_.users_scope(), "a callback"}}->executor();
}

void env::post(callback work) const {
  boost::asio::post(executor(), std::move(work));
}

http::client& env::http_client() const {
  return owner().http_client();
}

counter env::counter(std::string_view name, std::string_view help, labels given) const {
  return troupe::counter{owner().metrics().cell({metric_kind::counter, name, help}, given)};
}

gauge env::gauge(std::string_view name, std::string_view help, labels given) const {
  return troupe::gauge{owner().metrics().cell({metric_kind::gauge, name, help}, given)};
}

histogram env::histogram(std::string_view name, std::string_view help, labels given,
                         std::span<const double> buckets) const {
  return troupe::histogram{
      owner().metrics().cell({metric_kind::histogram, name, help, buckets}, given)};
}

span env::span(std::string_view name) const {
  auto parent = request_context::current().trace;
  parent.source = owner_.seat().spans.get();
  troupe::span made{parent, name};
  made.enter();
  return made;
}

caf::actor env::self() const {
  return owner_.seat().actor.handle();
}

caf::actor_system& env::system() const {
  return owner_.seat().actor.home_system();
}

caf::actor env::actor_of(std::string_view unit, std::size_t instance) const {
  return owner_.seat().app->directory.actor_of(unit, instance);
}

task<env::hold_ptr> env::acquire(std::string name, bool needed) {
  return owner().holds().acquire(std::move(name), needed);
}

void env::refuse_type(const detail::component_hold& held, const std::type_info& wanted) {
  const auto& object = *held.link->object;
  throw internal(fmt::format("the component {} is a {}, not a {}; check its url", quote(held.name),
                             boost::core::demangle(typeid(object).name()),
                             boost::core::demangle(wanted.name())));
}

task<provider> env::provider(std::string service) {
  return owner().provider(std::move(service));
}

net::address env::listen(const rpc::endpoint& options) {
  if (!owner().seat().server)
    throw std::logic_error{"env.listen is for a service, and this is a worker"};
  return owner_.seat().server->listen(options);
}

net::address env::listen(std::string_view address) {
  const auto parsed = net::address::parse(address);
  if (!parsed)
    throw std::invalid_argument{quote(address) + " is not a host and a port"};
  return listen(rpc::endpoint{parsed});
}

std::vector<discovery::node_record> env::nodes() const {
  return owner().seat().app->cluster->nodes();
}

std::vector<rpc::location> env::endpoints(const std::string& service) const {
  return owner().seat().app->cluster->endpoints(service);
}

std::int64_t env::fencing_token() const {
  if (owner().office() == nullptr)
    throw std::logic_error{"only a unit with singleton = true has a fencing token"};
  return owner_.office()->token();
}

void env::add_job(task_function work) {
  owner().jobs().add(std::move(work));
}

void env::add_interval(duration period, task_function work, run_in where) {
  if (period <= duration::zero())
    throw std::invalid_argument{"the period of env.every must be more than zero"};
  if (where == run_in::every_instance || index() == 0)
    owner().jobs().add_interval(period, std::move(work));
}

void env::add_block(std::string_view name, task_function body, run_in where) {
  if (stopping())
    throw unavailable("the unit is stopping, so it starts no Block");
  if ((where == run_in::every_instance || index() == 0) && !owner_.seat().spec->command)
    owner().blocks().add(name, std::move(body));
}

void env::push_closer(task_function close) {
  owner().add_closer(std::move(close));
}

pinned_actor& env::asker() const {
  constexpr std::size_t max_pending_asks = 100'000;
  if (owner().seat().actor.pending_asks() >= max_pending_asks)
    throw overloaded("overloaded: too many asks await their replies");
  return owner_.seat().actor;
}

void env::deliver(const caf::actor& target, caf::message content) {
  owner().seat().actor.send(target, std::move(content));
}

instance& env::owner() const {
  if (loop::current() != &owner_.seat().actor.home())
    throw std::logic_error{
        "env was called from another thread; use env.post to get to the unit's loop"};
  return owner_;
}

} // namespace troupe
