#pragma once

#include <caf/mailbox_element.hpp>

#include <atomic>

namespace troupe {

/// A pinned actor's mailbox: a lock-free stack, read in order with urgent messages first. CAF's
/// own also schedules streams, which takes longer than the rest of an ask.
///
/// It begins asleep. Any thread may `push`; the rest is for the reader.
class message_queue {
public:
  ~message_queue() { close(); }

  /// Whether the reader must be woken. Once it is closed, a request gets CAF's error.
  [[nodiscard]] bool push(caf::mailbox_element_ptr element);

  /// Lets the urgent messages that have arrived overtake the others.
  void fetch();
  /// Null if it is empty.
  caf::mailbox_element_ptr pop();
  /// False if a message has come since `pop` found none.
  bool try_sleep() noexcept {
    node* empty = nullptr;
    return arrived_.compare_exchange_strong(empty, &asleep_);
  }
  bool is_asleep() const noexcept { return arrived_.load() == &asleep_; }

  void close();

private:
  using node = caf::mailbox_element::node_type;

  struct line {
    node* first = nullptr;
    node* last = nullptr;
  };

  void sort_in(node* newest);
  caf::mailbox_element_ptr take_first();

  // Only their addresses are used, as states of `arrived_`.
  static inline node asleep_;
  static inline node closed_;

  std::atomic<node*> arrived_ = &asleep_;
  /// Keeps what the reader writes out of the cache line that the writers do.
  [[maybe_unused]] std::byte apart_[56];
  line urgent_;
  line normal_;
};

} // namespace troupe
