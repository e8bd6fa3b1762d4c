#include "troupe/caf/actor_host.hpp"

#include "troupe/caf/pinned_actor.hpp"
#include "troupe/core/usable_cores.hpp"

#include <caf/actor_system_config.hpp>

#include <future>
#include <thread>

namespace troupe {

struct actor_host::owned_system {
  caf::actor_system_config& configure() {
    // Work stealing, the default, polls while idle.
    config.set("scheduler.policy", caf::atom("sharing"));
    config.set("scheduler.max-threads", usable_cores());
    return config;
  }

  caf::actor_system_config config;
  caf::actor_system system{configure()};
};

actor_host::actor_host(caf::actor_system* attached) : system_(attached) {
  if (attached != nullptr)
    return;
  const thread_reference_guard guard;
  owned_ = std::make_shared<owned_system>();
  system_ = &owned_->system;
}

actor_host::~actor_host() {
  if (!owned_)
    return;
  if (caf::logger::current_logger() == &system_->logger())
    leave_thread();
  std::packaged_task<void()> destroy{[owned = std::move(owned_)]() mutable { owned.reset(); }};
  const auto destroyed = destroy.get_future();
  std::thread helper{std::move(destroy)};
  if (destroyed.wait_for(std::chrono::seconds{1}) == std::future_status::ready)
    helper.join();
  else
    helper.detach();
}

std::size_t actor_host::stragglers() const {
  return owned_ ? system_->registry().running() : 0;
}

void actor_host::leave_thread() {
  caf::logger::set_current_actor_system(nullptr);
}

} // namespace troupe
