#include "troupe/observe/logger.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/request_context.hpp"
#include "troupe/observe/log_queue.hpp"

namespace troupe {

logger logger::about(std::string unit, std::optional<std::size_t> instance) const {
  auto made = *this;
  made.unit_ = std::move(unit);
  made.instance_ = instance;
  return made;
}

bool logger::enabled(log_level level) const noexcept {
  return queue_->enabled(level);
}

void logger::write(log_level level, fields extra, std::string message) const {
  if (enabled(level))
    queue_->push({.time = {},
                  .level = level,
                  .unit = unit_,
                  .instance = instance_,
                  .request_id = std::string{request_context::current().id.text()},
                  .message = std::move(message),
                  .fields = extra});
}

void logger::fault(std::string_view what, const std::exception_ptr& failure) const {
  error({{"event", "fault"}}, "{} failed: {}", what, to_error(failure).message());
}

} // namespace troupe
