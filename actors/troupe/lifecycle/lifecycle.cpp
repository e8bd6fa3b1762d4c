#include "troupe/lifecycle/lifecycle.hpp"

#include "troupe/codec/traits.hpp"

#include <cassert>

namespace troupe {

void log_transition(const logger& log, const transition& what) {
  const auto level = what.to == state::error ? log_level::error : log_level::info;
  if (!log.enabled(level))
    return;
  log.about(what.unit, what.instance)
      .log(level,
           {{"event", "transition"},
            {"kind", name_of(what.kind)},
            {"from", name_of(what.from)},
            {"to", name_of(what.to)},
            {"reason", what.reason}},
           "{} -> {}{}{}", name_of(what.from), name_of(what.to), what.reason.empty() ? "" : ": ",
           what.reason);
}

void report_mishap(pinned_actor& self, const caf::actor& root, exit_status status,
                   std::string_view text) {
  self.log().error({{"event", status == exit_status::abandoned ? "overrun" : "fault"}}, "{}", text);
  self.send(root, msg::mishap{status, fmt::format("{}: {}", self.log().unit(), text)});
}

void lifecycle::move_to(state next, std::string reason) {
  announce(next, std::move(reason), std::nullopt);
}

void lifecycle::move_to_error(const error& cause) {
  announce(state::error, cause.message(), cause);
}

void lifecycle::step(std::string name) const {
  self_.send(root_, msg::stepped{{self_.home().host().wall(), self_.log().unit(),
                                  self_.log().instance().value_or(0), std::move(name)}});
}

void lifecycle::mishap(exit_status status, std::string_view text) const {
  // All that the node can cut off is its own slow readers.
  if (kind_ != unit_kind::node)
    report_mishap(self_, root_, status, text);
}

void lifecycle::announce(state next, std::string reason, std::optional<error> cause) {
  assert(is_legal(state_, next));
  transition what{.time = self_.home().host().wall(),
                  .unit = self_.log().unit(),
                  .kind = kind_,
                  .instance = self_.log().instance().value_or(0),
                  .from = std::exchange(state_, next),
                  .to = next,
                  .reason = std::move(reason)};
  log_transition(self_.log(), what);
  self_.send(root_, msg::moved{std::move(what), std::move(cause)});
}

} // namespace troupe
