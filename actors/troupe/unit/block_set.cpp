#include "troupe/unit/block_set.hpp"

#include "troupe/core/wording.hpp"
#include "troupe/lifecycle/names.hpp"
#include "troupe/unit/block_actor.hpp"

#include <ranges>

namespace troupe {

void block_set::add(std::string_view name, task_function body) {
  check_name("the Block", name);
  const auto full_name = fmt::format("{}/{}", seat_.spec->name, name);
  if (blocks_.contains(full_name))
    throw conflict(fmt::format("a Block named {} is running already", quote(name)));
  auto& self = seat_.actor;
  auto kept = std::make_unique<task_function>(std::move(body));
  const auto actor = spawn_block(self.home_system(), seat_.root,
                                 {self.log().about(full_name, seat_.index), scope_, kept.get()});
  names_.emplace(actor.id(), full_name);
  blocks_.emplace(full_name, block{actor, std::move(kept)});
  self.monitor(actor);
  self.send<caf::message_priority::high>(actor, msg::begin{});
}

std::optional<error> block_set::on_down(const caf::down_msg& down) {
  const auto name = names_.extract(down.source.id());
  if (!name)
    return std::nullopt;
  auto ended = blocks_.extract(name.mapped());
  seat_.changed.notify();
  if (!down.reason)
    return std::nullopt;
  const auto cause = from_caf(down.reason);
  if (cause.kind() != error_kind::timeout)
    return internal(
        fmt::format("the Block {} has used up its restarts: {}", name.mapped(), cause.message()));
  keep_forever(std::move(ended.mapped().body));
  seat_.life.mishap(
      exit_status::abandoned,
      fmt::format("abandoned the Block {}, which did not end when cancelled", name.mapped()));
  return std::nullopt;
}

void block_set::retire(const std::string& reason, time_point deadline) {
  for (const auto& [name, each] : blocks_)
    seat_.actor.send<caf::message_priority::high>(each.actor, msg::retire{reason, {}, deadline});
}

std::string block_set::describe() const {
  return brief(blocks_ | std::views::keys);
}

} // namespace troupe
