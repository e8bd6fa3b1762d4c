#include "troupe/unit/component_holds.hpp"

#include "troupe/component/component_actor.hpp"
#include "troupe/core/wording.hpp"

namespace troupe {

task<std::shared_ptr<const detail::component_hold>> component_holds::acquire(std::string name,
                                                                             bool needed) {
  const auto keeper = seat_.app->directory.component(name);
  if (!keeper && !needed)
    co_return nullptr;
  if (!keeper)
    throw internal(
        fmt::format("it requires the component {}; add [components.{}] with a url to the config",
                    quote(name), name));
  if (released_)
    throw unavailable("the unit has stopped, so it takes no component");
  auto& hold = holds_[name];
  if (!hold) {
    hold = std::make_shared<detail::component_hold>();
    hold->name = name;
  }
  if (!hold->link) {
    const msg::acquire request{seat_.spec->name, !seat_.spec->optional};
    hold->link = (co_await seat_.actor.ask<msg::granted>(keeper, request)).link;
  }
  co_return hold;
}

task<> component_holds::release() {
  released_ = true;
  if (holds_.empty())
    co_return;
  auto& self = seat_.actor;
  task_group releases{self.make_scope(), seat_.changed};
  for (const auto& [name, hold] : holds_) {
    hold->released = true;
    releases.spawn(self.home().intern(name),
                   [&self, keeper = seat_.app->directory.component(name)]() -> task<> {
                     co_await self.ask(keeper, msg::release{self.address()});
                   });
  }
  const auto released = [&] { return releases.empty(); };
  seat_.life.step("releasing " + releases.describe());
  if (!co_await seat_.budget.until(released, mark::release))
    seat_.life.mishap(exit_status::abandoned,
                      "gave up waiting for the disconnect of " + releases.describe());
  co_await releases.end_by(never);
}

} // namespace troupe
