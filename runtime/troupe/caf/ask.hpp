#pragma once

#include "troupe/core/error.hpp"
#include "troupe/core/waiter.hpp"

#include <boost/intrusive/set_hook.hpp>
#include <caf/actor.hpp>
#include <caf/mailbox_element.hpp>

namespace troupe {

class pinned_actor;

/// A request that has been sent, until its reply has been read or is no longer wanted.
class pending_ask : public boost::intrusive::set_base_hook<boost::intrusive::optimize_size<true>> {
public:
  pending_ask(pinned_actor& asker, const caf::actor& target, caf::mailbox_element_ptr request);
  pending_ask(const pending_ask&) = delete;
  pending_ask& operator=(const pending_ask&) = delete;
  ~pending_ask();

  bool is_answered() const noexcept { return reply_ != nullptr; }
  /// Throws an error reply, or `timed_out` if there is none.
  caf::mailbox_element& reply() const;

  condition answered;

private:
  friend pinned_actor;

  /// It unlinks its asks when it ends.
  pinned_actor& asker_;
  std::uint64_t id_;
  caf::mailbox_element_ptr reply_;
};

/// A message that has no sender yet. Its values share one allocation with it.
template <class... Args>
caf::mailbox_element_ptr make_element(Args&&... args) {
  if constexpr (sizeof...(Args) == 0)
    return make_element(caf::make_message());
  else
    return caf::make_mailbox_element(nullptr, {}, {}, std::forward<Args>(args)...);
}

/// Sends `request` and awaits its reply, for which `caf::message` stands for any. Throws an error
/// reply, `timed_out` or `cancelled`.
template <class Reply>
task<Reply> await_reply(pinned_actor& asker, caf::actor target, caf::mailbox_element_ptr request,
                        time_point deadline) {
  pending_ask pending{asker, target, std::move(request)};
  // Even a refusal takes a turn, so that a task which keeps asking lets others run.
  condition::waiter wait{pending.answered, pending.is_answered() ? time_point{} : deadline,
                         co_await boost::asio::this_coro::cancellation_state};
  co_await wait.suspend();
  wait.was_notified();
  auto& reply = pending.reply();
  if constexpr (std::is_same_v<Reply, caf::message>) {
    co_return reply.move_content_to_message();
  } else if constexpr (!std::is_void_v<Reply>) {
    if (!reply.content().template match_elements<Reply>())
      throw internal("the reply is not of the type that ask<>() names");
    co_return reply.content().template move_if_unshared<Reply>(0);
  }
}

} // namespace troupe
