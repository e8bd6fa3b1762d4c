#include "troupe/observe/log_queue.hpp"

#include "troupe/observe/log_format.hpp"

#include <fmt/format.h>

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace troupe {
namespace {

std::size_t weight(const log_record& record) {
  auto bytes = sizeof record + record.unit.size() + record.message.size();
  for (const auto& field : record.fields)
    bytes += field.weight();
  return bytes;
}

void write_to_stderr(std::string_view text) {
  while (!text.empty()) {
    pollfd writable{STDERR_FILENO, POLLOUT, 0};
    if (const auto size = ::write(STDERR_FILENO, text.data(), text.size()); size >= 0)
      text.remove_prefix(static_cast<std::size_t>(size));
    else if (errno == EAGAIN)
      ::poll(&writable, 1, -1);
    else if (errno != EINTR)
      return;
  }
}

} // namespace

log_queue::log_queue(std::shared_ptr<platform> host, log_sink sink)
    : host_(std::move(host)), sink_(std::move(sink)), terminal_(isatty(STDERR_FILENO) != 0) {
  configure(log_level::info, std::nullopt);
}

void log_queue::configure(log_level level, std::optional<log_format> format) {
  level_ = level;
  format_ = format.value_or(terminal_ ? log_format::text : log_format::json);
}

void log_queue::push(log_record record) {
  const auto bytes = weight(record);
  const std::lock_guard lock{mutex_};
  if (closed_)
    return;
  if (waiting_bytes_ >= max_waiting_bytes) {
    ++dropped_;
    return;
  }
  record.time = host_->wall();
  waiting_.push_back(std::move(record));
  if (host_->is_virtual()) {
    deliver(std::exchange(waiting_, {}));
    return;
  }
  waiting_bytes_ += bytes;
  if (!serving_) {
    host_->start_thread("log", [self = shared_from_this()] { self->serve(); });
    serving_ = true;
  }
  if (waiting_.size() == 1)
    changed_.notify_all();
}

bool log_queue::close(duration patience) {
  std::unique_lock lock{mutex_};
  closed_ = true;
  changed_.notify_all();
  return changed_.wait_for(lock, patience, [this] { return !serving_; });
}

void log_queue::serve() {
  // A reader that went away must not end the process.
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

  std::uint64_t reported = 0;
  std::vector<log_record> batch;
  std::unique_lock lock{mutex_};
  while (!closed_ || !waiting_.empty()) {
    changed_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
    batch.swap(waiting_);
    waiting_bytes_ = 0;
    if (const auto lost = dropped_ - reported; lost > 0) {
      reported += lost;
      auto& notice = batch.emplace_back();
      notice.time = host_->wall();
      notice.level = log_level::warn;
      notice.message = fmt::format("dropped {} log lines because the reader is too slow", lost);
      notice.fields = {{"event", "log_dropped"}, {"dropped", lost}};
    }
    lock.unlock();
    deliver(batch);
    batch.clear();
    lock.lock();
  }
  serving_ = false;
  changed_.notify_all();
}

void log_queue::deliver(const std::vector<log_record>& batch) const {
  std::string text;
  const bool colour = terminal_ && std::getenv("NO_COLOR") == nullptr;
  for (const auto& record : batch) {
    if (sink_) {
      try {
        sink_(record);
        continue;
      } catch (...) { // NOLINT(bugprone-empty-catch): the record goes to standard error instead
      }
    }
    if (format_ == log_format::json)
      write_json_line(text, record);
    else
      write_text_line(text, record, colour);
  }
  write_to_stderr(text);
}

} // namespace troupe
