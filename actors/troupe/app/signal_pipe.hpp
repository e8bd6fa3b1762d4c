#pragma once

#include "troupe/core/descriptor.hpp"
#include "troupe/lifecycle/outcome.hpp"

#include <array>
#include <csignal>
#include <optional>

namespace troupe {

/// Catches SIGTERM, SIGINT and SIGHUP, on whichever thread they land, for one thread to read. It
/// also keeps SIGPIPE from ending the process. A process has one at a time.
///
/// It uses handlers, not a mask: a mask would miss the threads that the host has started already,
/// and child processes would inherit it.
class signal_pipe {
public:
  signal_pipe();
  signal_pipe(const signal_pipe&) = delete;
  signal_pipe& operator=(const signal_pipe&) = delete;
  ~signal_pipe();

  /// While there is a `status`, any but SIGHUP ends the process with it at once, as does one that
  /// has come already.
  void exit_on_signal(std::optional<exit_status> status) const;

  /// Waits for a signal and returns its number, or 0 for a `wake`.
  int next() const;
  void wake() const;

private:
  static constexpr std::array caught{SIGTERM, SIGINT, SIGHUP, SIGPIPE};

  descriptor read_end_;
  descriptor write_end_;
  std::array<struct sigaction, caught.size()> before_{};
};

} // namespace troupe
