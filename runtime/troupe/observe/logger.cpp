#include "troupe/observe/logger.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/request_context.hpp"
#include "troupe/core/scope.hpp"
#include "troupe/observe/log_queue.hpp"

namespace troupe {

logger logger::about(std::string unit, std::optional<std::size_t> instance) const {
  return logger{source{source_->queue, source_->faults, std::move(unit), instance}};
}

logger logger::counting_faults(std::shared_ptr<std::atomic<std::uint64_t>> count) const {
  return logger{source{source_->queue, std::move(count), unit(), instance()}};
}

std::uint64_t logger::dropped() const noexcept {
  return source_->queue->dropped();
}

bool logger::enabled(log_level level) const noexcept {
  return source_->queue->enabled(level);
}

void logger::write(log_level level, fields extra, std::string message) const {
  if (enabled(level))
    source_->queue->push({.time = {},
                          .level = level,
                          .unit = unit(),
                          .instance = instance(),
                          .request_id = std::string{request_context::current().id.text()},
                          .trace_id = request_context::current().trace.id_text(),
                          .message = std::move(message),
                          .fields = extra});
}

std::shared_ptr<scope> logger::make_scope(loop& home, std::string_view owner) const {
  return std::make_shared<scope>(
      home, owner, [log = *this](std::string_view what, const std::exception_ptr& failure) {
        log.fault(what, failure);
      });
}

void logger::fault(std::string_view what, const std::exception_ptr& failure) const {
  if (source_->faults)
    source_->faults->fetch_add(1, std::memory_order_relaxed);
  error({{"event", "fault"}}, "{} failed: {}", what, to_error(failure).message());
}

} // namespace troupe
