#include "troupe/app/process.hpp"

#include "troupe/app/command_line.hpp"
#include "troupe/app/engine.hpp"
#include "troupe/app/remote.hpp"
#include "troupe/app/signal_pipe.hpp"
#include "troupe/app/status_text.hpp"
#include "troupe/app/systemd.hpp"
#include "troupe/root/plan_outline.hpp"

#include <sys/resource.h>

#include <csignal>

namespace troupe {
namespace {

using verb = command_line::verb;

/// The soft limit is often 1,024, for the sake of `select`, which nothing here uses.
void raise_descriptor_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

/// Turns signals into orders until the app has stopped.
void relay_signals(const signal_pipe& signals, engine& running, bool is_command) {
  running.when_stopped([&signals](const outcome&) { signals.wake(); });
  int interrupts = 0;
  while (const int number = signals.next()) {
    if (number == SIGHUP && is_command)
      running.tell(msg::stop{"SIGHUP", notice::skip});
    else if (number == SIGHUP)
      running.reload(std::nullopt, [](const result<>&) {});
    else if (number == SIGTERM)
      running.tell(msg::stop{"SIGTERM", notice::give});
    else if (++interrupts == 1)
      running.tell(msg::stop{"SIGINT", notice::skip});
    else
      running.tell(msg::hurry{});
  }
}

int serve(loaded_config loaded, bool is_command, const signal_pipe& signals, engine& running) {
  raise_descriptor_limit();
  running.context().readiness.watch([](readiness::milestone reached) {
    notify_service_manager(reached == readiness::milestone::ready ? "READY=1" : "STOPPING=1");
  });
  // Each failure is logged where it happens, and the root decides whether it ends the process.
  running.start(std::move(loaded), [](const result<>&) {});
  relay_signals(signals, running, is_command);
  auto ended = running.wait();
  if (is_command && ended.reason != msg::command_ended::reason)
    ended.status = std::max(ended.status, exit_status::failed);
  if (!running.is_spent()) {
    // Threads that were abandoned must not see static objects destroyed.
    std::fflush(stdout);
    std::_Exit(ended.exit_code());
  }
  return ended.exit_code();
}

int carry_out(const command_line& line, const catalog& known, const signal_pipe& signals,
              const unique_function<engine&()>& running) {
  // Until something has started there is nothing to wind up, and reading the config may block.
  signals.exit_on_signal(line.action == verb::serve || line.action == verb::events
                             ? exit_status::clean
                             : exit_status::failed);
  if (line.action == verb::schema) {
    fmt::print("{}\n", config_schema(known));
    return 0;
  }
  if (line.action > verb::run)
    return run_remote(line);
  const bool starts = line.action == verb::serve || line.action == verb::run;
  auto loaded = loaded_config::load(line.source, known,
                                    starts ? loaded_config::fallback::last_good_copy
                                           : loaded_config::fallback::none);
  auto& layout = loaded.layout;
  if (line.action == verb::check)
    fmt::print("{}: ok, {} unit(s) and {} component(s)\n", line.file, layout.units.size(),
               layout.components.size());
  else if (line.action == verb::print_config)
    fmt::print("{}", list_config(loaded.layered(loaded.file, loaded.remote_text), known));
  else if (line.action == verb::run)
    layout.narrow_to_command(line.unit, line.arguments);
  else
    adopt_sockets(layout);
  if (!starts)
    return 0;
  signals.exit_on_signal(std::nullopt);
  return serve(std::move(loaded), line.action == verb::run, signals, running());
}

} // namespace

int run_process(std::span<const char* const> arguments, const catalog& known,
                const unique_function<engine&()>& running) {
  const signal_pipe signals;
  const auto parsed = command_line::parse(arguments);
  if (const auto* code = std::get_if<int>(&parsed))
    return *code;
  try {
    return carry_out(std::get<command_line>(parsed), known, signals, running);
  } catch (const error& failure) {
    std::fputs(printable_lines(failure.message()).c_str(), stderr);
    return static_cast<int>(failure.kind() == error_kind::invalid ? exit_status::bad_usage
                                                                  : exit_status::failed);
  }
}

} // namespace troupe
