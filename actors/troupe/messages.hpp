#pragma once

/// What a unit needs to exchange CAF messages: `mailbox`, `env::ask` and `env::send`. It is apart
/// from <troupe/troupe.hpp> because CAF's headers are slow to compile.

#include "troupe/caf/ask.hpp"
#include "troupe/lifecycle/transition.hpp"
#include "troupe/unit/env.hpp"
#include "troupe/unit/mailbox.hpp"

#include <caf/actor.hpp>
#include <caf/atom.hpp>

namespace troupe {

template <class Reply, class... Args>
auto env::ask(const caf::actor& target, duration timeout, Args&&... args) {
  return await_reply<Reply>(asker(), target, make_element(std::forward<Args>(args)...),
                            std::min(after(now(), timeout), request_context::current().deadline));
}

template <class... Args>
auto env::send(const caf::actor& target, Args&&... args) {
  deliver(target, caf::make_message(std::forward<Args>(args)...));
}

} // namespace troupe
