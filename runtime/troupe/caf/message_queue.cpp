#include "troupe/caf/message_queue.hpp"

#include <caf/detail/sync_request_bouncer.hpp>

namespace troupe {

bool message_queue::push(caf::mailbox_element_ptr element) {
  for (auto* newest = arrived_.load(std::memory_order_relaxed); newest != &closed_;) {
    element->next = newest != &asleep_ ? newest : nullptr;
    if (arrived_.compare_exchange_weak(newest, element.get())) {
      element.release(); // NOLINT(bugprone-unused-return-value): the stack has it
      return newest == &asleep_;
    }
  }
  caf::detail::sync_request_bouncer{{}}(*element);
  return false;
}

caf::mailbox_element_ptr message_queue::pop() {
  // Only when it must, since writers have the stack in their caches.
  if (normal_.first == nullptr)
    fetch();
  return take_first();
}

void message_queue::fetch() {
  if (arrived_.load(std::memory_order_relaxed) != nullptr)
    sort_in(arrived_.exchange(nullptr));
}

void message_queue::close() {
  if (auto* newest = arrived_.exchange(&closed_); newest != &asleep_ && newest != &closed_)
    sort_in(newest);
  while (const auto element = take_first())
    caf::detail::sync_request_bouncer{{}}(*element);
}

void message_queue::sort_in(node* newest) {
  node* oldest = nullptr;
  while (newest != nullptr)
    oldest = std::exchange(newest, std::exchange(newest->next, oldest));
  while (oldest != nullptr) {
    auto* added = std::exchange(oldest, std::exchange(oldest->next, nullptr));
    auto& its =
        static_cast<caf::mailbox_element*>(added)->mid.is_urgent_message() ? urgent_ : normal_;
    (its.first == nullptr ? its.first : its.last->next) = added;
    its.last = added;
  }
}

caf::mailbox_element_ptr message_queue::take_first() {
  auto& from = urgent_.first != nullptr ? urgent_ : normal_;
  if (from.first == nullptr)
    return nullptr;
  return caf::mailbox_element_ptr{
      static_cast<caf::mailbox_element*>(std::exchange(from.first, from.first->next))};
}

} // namespace troupe
