#pragma once

#include "troupe/observe/log_record.hpp"

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <initializer_list>
#include <memory>

namespace troupe {

class log_queue;
class loop;
class scope;

/// Writes log lines that carry a unit's name and the current request's id. It never blocks, and
/// any thread may use it.
///
///     log.info("stored {} rows", count);
///     log.warn({{"order", id}}, "payment is late");
class logger {
public:
  using fields = std::initializer_list<log_field>;

  /// Writes the runtime's own lines.
  explicit logger(std::shared_ptr<log_queue> queue) : logger(source{std::move(queue)}) {}

  /// A logger for one unit, Block or component.
  logger about(std::string unit, std::optional<std::size_t> instance = std::nullopt) const;

  /// A logger that, like those made from it, adds each `fault` to `count`.
  logger counting_faults(std::shared_ptr<std::atomic<std::uint64_t>> count) const;

  /// How many lines the whole app has dropped.
  std::uint64_t dropped() const noexcept;

  const std::string& unit() const noexcept { return source_->unit; }
  std::optional<std::size_t> instance() const noexcept { return source_->instance; }
  bool enabled(log_level level) const noexcept;
  void write(log_level level, fields extra, std::string message) const;

  /// A scope whose failures go to `fault`. Call it on `home`.
  std::shared_ptr<scope> make_scope(loop& home, std::string_view owner) const;

  /// Logs that `what` threw, with the exception's full text.
  void fault(std::string_view what, const std::exception_ptr& failure) const;

  template <class... Args>
  void log(log_level level, fields extra, fmt::format_string<Args...> format,
           Args&&... args) const {
    if (enabled(level))
      write(level, extra, fmt::format(format, std::forward<Args>(args)...));
  }

#define TROUPE_LOG_LEVEL(name)                                                                     \
  template <class... Args>                                                                         \
  void name(fmt::format_string<Args...> format, Args&&... args) const {                            \
    log(log_level::name, {}, format, std::forward<Args>(args)...);                                 \
  }                                                                                                \
  template <class... Args>                                                                         \
  void name(fields extra, fmt::format_string<Args...> format, Args&&... args) const {              \
    log(log_level::name, extra, format, std::forward<Args>(args)...);                              \
  }
  TROUPE_LOG_LEVEL(debug)
  TROUPE_LOG_LEVEL(info)
  TROUPE_LOG_LEVEL(warn)
  TROUPE_LOG_LEVEL(error)
#undef TROUPE_LOG_LEVEL

private:
  struct source {
    std::shared_ptr<log_queue> queue;
    std::shared_ptr<std::atomic<std::uint64_t>> faults = {};
    std::string unit = {};
    std::optional<std::size_t> instance = {};
  };

  explicit logger(source from) : source_(std::make_shared<const source>(std::move(from))) {}

  std::shared_ptr<const source> source_;
};

} // namespace troupe
