#pragma once

#include "troupe/core/descriptor.hpp"

#include <array>
#include <csignal>

namespace troupe {

/// Catches SIGTERM and SIGINT, on whichever thread they land, for one thread to read. It also keeps
/// SIGPIPE from ending the process. A process has one at a time.
///
/// It uses handlers, not a mask: a mask would miss the threads that the host has started already,
/// and child processes would inherit it.
class signal_pipe {
public:
  signal_pipe();
  signal_pipe(const signal_pipe&) = delete;
  signal_pipe& operator=(const signal_pipe&) = delete;
  ~signal_pipe();

  /// Waits for a signal and returns its number, or 0 for a `wake`.
  int next() const;
  void wake() const;

private:
  static constexpr std::array caught{SIGTERM, SIGINT, SIGPIPE};

  descriptor read_end_;
  descriptor write_end_;
  std::array<struct sigaction, caught.size()> before_{};
};

} // namespace troupe
