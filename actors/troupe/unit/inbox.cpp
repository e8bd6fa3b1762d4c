#include "troupe/unit/inbox.hpp"

#include "troupe/core/request_context.hpp"

namespace troupe {

void inbox::take(caf::mailbox_element& element) {
  if (scope_ != nullptr || closed_)
    handle(element);
  else
    kept_.push_back(caf::make_mailbox_element(std::move(element.sender), element.mid,
                                              std::move(element.stages),
                                              element.move_content_to_message()));
}

void inbox::serve(caf::behavior handlers, const scope& owner) {
  handlers_ = std::move(handlers);
  scope_ = &owner;
  for (; scope_ != nullptr && !kept_.empty(); kept_.pop_front())
    handle(*kept_.front());
}

void inbox::hold() {
  scope_ = nullptr;
  handlers_ = {};
}

void inbox::close() {
  hold();
  closed_ = true;
  for (const auto& element : std::exchange(kept_, {}))
    handle(*element);
}

void inbox::handle(caf::mailbox_element& element) {
  if (element.mid.is_request())
    waiting_asks_.fetch_sub(1, std::memory_order_relaxed);
  if (!closed_) {
    const loop::busy_with busy{owner_.home(), {scope_->owner(), "a message handler"}};
    request_context own;
    const request_context::entered in_request{own};
    auto handlers = handlers_; // A handler that fails its unit ends up in `hold`.
    owner_.receive_with(handlers, element);
  } else if (element.mid.is_request()) {
    owner_.refuse(element, unavailable("the unit is stopping"));
  } else {
    owner_.log().warn("dropped a message, because the unit is stopping");
  }
}

} // namespace troupe
