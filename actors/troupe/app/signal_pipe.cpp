#include "troupe/app/signal_pipe.hpp"

#include "troupe/core/error.hpp"

#include <fcntl.h>
#include <poll.h>

#include <atomic>
#include <cerrno>

namespace troupe {
namespace {

// Signals belong to the whole process, so these are the one thing that two apps cannot each have.
std::atomic<int> signal_sink = -1;
std::atomic<int> exit_code = -1;

void write_byte(int sink, int number) {
  const auto byte = static_cast<unsigned char>(number);
  // A pipe that is full has signals enough in it.
  [[maybe_unused]] const auto written = ::write(sink, &byte, 1);
}

void on_signal(int number) {
  if (number == SIGPIPE)
    return;
  if (const int code = exit_code; code >= 0 && number != SIGHUP)
    std::_Exit(code);
  const int saved = errno;
  write_byte(signal_sink, number);
  errno = saved;
}

} // namespace

signal_pipe::signal_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
    throw unavailable("cannot watch for signals: " + system_message(errno));
  read_end_ = descriptor{ends[0]};
  write_end_ = descriptor{ends[1]};
  signal_sink = write_end_.get();

  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigset_t wanted;
  sigemptyset(&wanted);
  for (std::size_t i = 0; i < caught.size(); ++i) {
    sigaction(caught[i], &action, &before_[i]);
    sigaddset(&wanted, caught[i]);
  }
  // The parent may have left them blocked.
  pthread_sigmask(SIG_UNBLOCK, &wanted, nullptr);
}

signal_pipe::~signal_pipe() {
  signal_sink = -1;
  exit_code = -1;
  // Where there was no handler ours stays, so that a late signal cannot replace the exit code.
  for (std::size_t i = 0; i < caught.size(); ++i)
    if (before_[i].sa_handler != SIG_DFL)
      sigaction(caught[i], &before_[i], nullptr);
}

void signal_pipe::exit_on_signal(std::optional<exit_status> status) const {
  exit_code = status ? static_cast<int>(*status) : -1;
  for (unsigned char byte = 0; status && ::read(read_end_.get(), &byte, 1) == 1;)
    if (byte != SIGHUP)
      on_signal(byte);
}

int signal_pipe::next() const {
  unsigned char byte = 0;
  for (pollfd readable{read_end_.get(), POLLIN, 0}; ::read(read_end_.get(), &byte, 1) != 1;)
    ::poll(&readable, 1, -1);
  return byte;
}

void signal_pipe::wake() const {
  write_byte(write_end_.get(), 0);
}

} // namespace troupe
