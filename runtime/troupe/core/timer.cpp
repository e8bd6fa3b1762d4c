#include "troupe/core/timer.hpp"

#include "troupe/core/loop.hpp"

namespace troupe {

timer::timer(loop& home, callback on_due) : queue_(home.timers()), on_due_(std::move(on_due)) {}

void timer::set(time_point when) {
  cancel();
  when_ = when;
  queue_.insert(*this);
}

void timer::cancel() noexcept {
  if (position_ != unset)
    queue_.remove(*this);
}

void timer_queue::fire_next() {
  auto& due = *heap_.front();
  remove(due);
  due.on_due_();
}

void timer_queue::insert(timer& added) {
  added.order_ = inserted_++;
  heap_.push_back(&added);
  settle(added, heap_.size() - 1);
  if (added.position_ == 0)
    on_sooner_(added.when_);
}

void timer_queue::remove(timer& removed) noexcept {
  const auto hole = std::exchange(removed.position_, timer::unset);
  auto& last = *heap_.back();
  heap_.pop_back();
  if (&last != &removed)
    settle(last, hole);
}

void timer_queue::settle(timer& moved, std::size_t position) noexcept {
  const auto before = [](const timer* a, const timer* b) {
    return std::pair{a->when_, a->order_} < std::pair{b->when_, b->order_};
  };
  const auto fill_from = [&](std::size_t other) {
    heap_[position] = heap_[other];
    heap_[position]->position_ = position;
    position = other;
  };
  while (position > 0 && before(&moved, heap_[(position - 1) / 2]))
    fill_from((position - 1) / 2);
  for (auto child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && before(heap_[child + 1], heap_[child]))
      ++child;
    if (!before(heap_[child], &moved))
      break;
    fill_from(child);
  }
  heap_[position] = &moved;
  moved.position_ = position;
}

} // namespace troupe
