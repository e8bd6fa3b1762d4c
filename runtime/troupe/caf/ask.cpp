#include "troupe/caf/ask.hpp"

namespace troupe {

pending_ask::pending_ask(pinned_actor& asker, const caf::actor& target,
                         caf::mailbox_element_ptr request)
    : asker_(asker) {
  if (!target || asker.getf(caf::abstract_actor::is_shutting_down_flag))
    throw unavailable("the actor has ended");
  request->sender = asker.ctrl();
  request->mid = asker.new_request_id(caf::message_priority::normal);
  id_ = request->mid.request_id().integer_value();
  asker.asks_.push_back(*this);
  target->enqueue(std::move(request), nullptr);
}

pending_ask::~pending_ask() {
  if (is_linked())
    asker_.asks_.erase(asker_.asks_.iterator_to(*this));
}

caf::mailbox_element& pending_ask::reply() const {
  if (!reply_)
    throw timed_out("the actor did not answer in time");
  if (reply_->content().type_token() == caf::make_type_token<caf::error>())
    throw from_caf(reply_->content().get_as<caf::error>(0));
  return *reply_;
}

} // namespace troupe
