#pragma once

#include "troupe/core/platform.hpp"
#include "troupe/observe/span.hpp"

#include <deque>
#include <mutex>

namespace troupe {

/// Decides which traces are recorded, and keeps their spans until they are exported. Past its
/// bounds spans are dropped and counted. Any thread may call it.
class tracer {
public:
  static constexpr std::size_t max_waiting_spans = 32'768;
  static constexpr std::size_t max_waiting_bytes = std::size_t{16} << 20;
  static constexpr std::size_t batch_size = 2048;

  /// `sample` is the share of new traces to record. `wake` is called when a batch is full, and by
  /// `flush`.
  tracer(std::shared_ptr<platform> host, double sample, callback wake)
      : host_(std::move(host)), sample_(sample), wake_(std::move(wake)) {}

  /// Not zero.
  std::uint64_t new_id() noexcept;
  bool samples(const trace_context& fresh) const noexcept;
  const platform& host() const noexcept { return *host_; }

  void push(span_record ended);

  /// Has what is waiting exported now, without waiting for that.
  void flush() const;

  /// The oldest batch; empty if nothing waits.
  std::vector<span_record> take();

  std::size_t waiting() const;
  void count_dropped(std::size_t spans) noexcept { dropped_ += spans; }
  std::uint64_t dropped() const noexcept { return dropped_; }

private:
  struct batch {
    std::vector<span_record> spans;
    std::size_t bytes = 0;
  };

  std::shared_ptr<platform> host_;
  double sample_;
  callback wake_;
  std::atomic<std::uint64_t> dropped_ = 0;
  mutable std::mutex mutex_;
  std::deque<batch> batches_;
  std::size_t waiting_ = 0;
  std::size_t waiting_bytes_ = 0;
};

} // namespace troupe
