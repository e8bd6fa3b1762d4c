#include "troupe/unit/mailbox.hpp"

#include "troupe/caf/pinned_actor.hpp"
#include "troupe/core/task_group.hpp"

namespace troupe {
namespace {

void answer(pinned_actor& owner, caf::response_promise& promise, caf::message reply) {
  // An error would end a sender that did not ask.
  if (promise.async() && reply.match_elements<caf::error>())
    owner.log().fault("a message handler",
                      std::make_exception_ptr(from_caf(reply.get_as<caf::error>(0))));
  else if (promise.pending())
    promise.deliver(std::move(reply));
}

} // namespace

void mailbox::reply_now(caf::message reply) {
  auto promise = owner_.make_response_promise();
  answer(owner_, promise, std::move(reply));
}

void mailbox::reply_now(caf::mailbox_element_ptr reply) {
  if (owner_.can_answer())
    owner_.answer(std::move(reply));
  else
    reply_now(reply->move_content_to_message());
}

void mailbox::reply_later(unique_function<task<caf::message>()> handler) {
  if (owner_.current_mailbox_element()->mid.is_request() && running_.size() >= limit_) {
    reply_now(to_reply(result<>{overloaded("overloaded: too many asks are waiting")}));
    return;
  }
  const auto promise = std::make_shared<caf::response_promise>(owner_.make_response_promise());
  running_.spawn(
      "a message handler",
      [this, promise, handler = std::move(handler)]() -> task<> {
        answer(owner_, *promise, co_await handler());
      },
      [this, promise](const std::exception_ptr& failure) {
        if (!failure)
          return;
        const bool cancelled = is_cancellation(failure);
        if (!cancelled)
          owner_.log().fault("a message handler", failure);
        if (!promise->async())
          promise->deliver(
              to_caf(cancelled ? unavailable("the unit is stopping") : to_public_error(failure)));
      });
}

} // namespace troupe
