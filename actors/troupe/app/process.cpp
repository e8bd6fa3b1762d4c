#include "troupe/app/process.hpp"

#include "troupe/app/command_line.hpp"
#include "troupe/app/engine.hpp"
#include "troupe/app/signal_pipe.hpp"

#include <sys/resource.h>

#include <csignal>

namespace troupe {
namespace {

/// The soft limit is often 1,024, for the sake of `select`, which nothing here uses.
void raise_descriptor_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

/// Turns signals into orders until the app has stopped.
void relay_signals(const signal_pipe& signals, engine& running) {
  running.when_stopped([&signals](const outcome&) { signals.wake(); });
  int interrupts = 0;
  while (const int number = signals.next()) {
    if (number == SIGTERM)
      running.tell(msg::stop{"SIGTERM", notice::give});
    else if (++interrupts == 1)
      running.tell(msg::stop{"SIGINT", notice::skip});
    else
      running.tell(msg::hurry{});
  }
}

int serve(plan layout, const signal_pipe& signals, engine& running) {
  raise_descriptor_limit();
  // Each failure is logged where it happens, and the root decides whether it ends the process.
  running.start(std::move(layout), [](const result<>&) {});
  relay_signals(signals, running);
  const auto code = running.wait().exit_code();
  if (!running.is_spent()) {
    // Threads that were abandoned must not see static objects destroyed.
    std::fflush(stdout);
    std::_Exit(code);
  }
  return code;
}

} // namespace

int run_process(std::span<const char* const> arguments, const catalog& known,
                const unique_function<engine&()>& running) {
  const signal_pipe signals;
  const auto parsed = command_line::parse(arguments);
  if (const auto* code = std::get_if<int>(&parsed))
    return *code;
  const auto& line = std::get<command_line>(parsed);
  std::optional<plan> layout;
  try {
    layout = plan::read(line.source, known);
  } catch (const config_error& failure) {
    print_error(failure.message());
    return static_cast<int>(exit_status::bad_usage);
  }
  if (!line.check_only)
    return serve(std::move(*layout), signals, running());
  fmt::print("{}: ok, {} unit(s) and {} component(s)\n", line.file, layout->units.size(),
             layout->components.size());
  return 0;
}

} // namespace troupe
