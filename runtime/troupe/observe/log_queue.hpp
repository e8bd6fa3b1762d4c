#pragma once

#include "troupe/core/platform.hpp"
#include "troupe/observe/log_record.hpp"

#include <condition_variable>
#include <mutex>

namespace troupe {

enum class log_format : std::uint8_t { json, text };
BOOST_DESCRIBE_ENUM(log_format, json, text)

/// Carries an app's log records to standard error, or to the host's sink, on a thread of its own.
/// Whoever logs never waits for the reader: past the bound, records are dropped and counted. In
/// virtual time, records are delivered at once. Any thread may call it.
class log_queue : public std::enable_shared_from_this<log_queue> {
public:
  static constexpr std::size_t max_waiting_bytes = std::size_t{8} << 20;

  /// Without a sink, records go to standard error.
  log_queue(std::shared_ptr<platform> host, log_sink sink);

  /// Without a format, it is text on a terminal and JSON elsewhere.
  void configure(log_level level, std::optional<log_format> format);

  void set_level(log_level level) noexcept { level_ = level; }

  bool enabled(log_level level) const noexcept {
    return level >= level_.load(std::memory_order_relaxed);
  }

  /// Stamps the record's time.
  void push(log_record record);

  std::uint64_t dropped() const noexcept { return dropped_; }

  /// Waits at most `patience` for what has been pushed to be delivered, and drops all that follows.
  /// Returns whether all was delivered.
  bool close(duration patience);

private:
  void serve();
  void deliver(const std::vector<log_record>& batch) const;

  std::shared_ptr<platform> host_;
  log_sink sink_;
  bool terminal_;
  std::atomic<log_level> level_ = log_level::info;
  std::atomic<log_format> format_;
  std::atomic<std::uint64_t> dropped_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<log_record> waiting_;
  std::size_t waiting_bytes_ = 0;
  bool serving_ = false;
  bool closed_ = false;
};

} // namespace troupe
