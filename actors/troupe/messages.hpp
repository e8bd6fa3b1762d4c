#pragma once

/// What a unit needs to exchange CAF messages: `mailbox`, `env::ask` and `env::send`. It is apart
/// from <troupe/troupe.hpp> because CAF's headers are slow to compile.

#include "troupe/lifecycle/transition.hpp"
#include "troupe/unit/env.hpp"
#include "troupe/unit/mailbox.hpp"

#include <caf/actor.hpp>
#include <caf/atom.hpp>

namespace troupe {

namespace detail {

/// `caf::message` stands for any reply.
template <class Reply>
task<Reply> unpack(task<caf::message> pending) {
  auto reply = co_await std::move(pending);
  if constexpr (std::is_same_v<Reply, caf::message>) {
    co_return reply;
  } else if constexpr (!std::is_void_v<Reply>) {
    if (!reply.template match_elements<Reply>())
      throw internal("the reply is not of the type that ask<>() names");
    co_return std::move(reply.template get_mutable_as<Reply>(0));
  }
}

} // namespace detail

template <class Reply, class... Args>
auto env::ask(const caf::actor& target, duration timeout, Args&&... args) {
  return detail::unpack<Reply>(
      request(target, timeout, caf::make_message(std::forward<Args>(args)...)));
}

template <class... Args>
auto env::send(const caf::actor& target, Args&&... args) {
  deliver(target, caf::make_message(std::forward<Args>(args)...));
}

} // namespace troupe
