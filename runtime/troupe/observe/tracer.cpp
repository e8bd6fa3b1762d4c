#include "troupe/observe/tracer.hpp"

#include "troupe/core/loop.hpp"

namespace troupe {

std::uint64_t tracer::new_id() noexcept {
  auto* here = loop::current();
  const auto id = here != nullptr ? here->random() : host_->seed();
  return id != 0 ? id : 1;
}

bool tracer::samples(const trace_context& fresh) const noexcept {
  return static_cast<double>(fresh.id[1] >> 11) < sample_ * 0x1p53;
}

void tracer::push(span_record ended) {
  auto bytes = sizeof ended + ended.name.size() + (ended.failure ? ended.failure->size() : 0);
  for (const auto& attribute : ended.attributes)
    bytes += attribute.weight();
  std::unique_lock lock{mutex_};
  if (waiting_ >= max_waiting_spans || waiting_bytes_ >= max_waiting_bytes) {
    ++dropped_;
    return;
  }
  // Collectors refuse requests of more than a few MiB.
  const auto is_full = [](const batch& each) {
    return each.spans.size() >= batch_size || each.bytes >= max_waiting_bytes / 8;
  };
  if (batches_.empty() || is_full(batches_.back()))
    batches_.emplace_back();
  auto& last = batches_.back();
  last.spans.push_back(std::move(ended));
  last.bytes += bytes;
  ++waiting_;
  waiting_bytes_ += bytes;
  const bool filled = is_full(last);
  lock.unlock();
  if (filled)
    wake_();
}

void tracer::flush() const {
  if (waiting() > 0)
    wake_();
}

std::vector<span_record> tracer::take() {
  const std::lock_guard lock{mutex_};
  if (batches_.empty())
    return {};
  auto taken = std::move(batches_.front());
  batches_.pop_front();
  waiting_ -= taken.spans.size();
  waiting_bytes_ -= taken.bytes;
  return std::move(taken.spans);
}

std::size_t tracer::waiting() const {
  const std::lock_guard lock{mutex_};
  return waiting_;
}

} // namespace troupe
