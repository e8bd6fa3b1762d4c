#include "troupe/app/command_line.hpp"

#include "troupe/lifecycle/outcome.hpp"

#include <CLI/CLI.hpp>

namespace troupe {

std::variant<command_line, int> command_line::parse(std::span<const char* const> words) {
  command_line line;
  line.file = "troupe.toml";
  std::vector<std::string> assignments;
  CLI::App parser{"Runs the services and workers that a TOML file names."};
  parser.fallthrough()->require_subcommand(0, 1);
  parser
      .add_option("--config", line.file,
                  "The config file; default: $TROUPE_CONFIG, else ./troupe.toml")
      ->type_name("FILE")
      ->envname("TROUPE_CONFIG");
  parser.add_option("--set", assignments, "Overrides one value, as in --set log.level=debug")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  std::vector<CLI::Option*> modes;
  const auto add_mode = [&](verb action, const char* name, const char* help) {
    auto* flag = parser.add_flag_callback(name, [&line, action] { line.action = action; }, help);
    for (auto* other : modes)
      flag->excludes(other);
    modes.push_back(flag);
  };
  add_mode(verb::check, "--check", "Checks the config and exits");
  add_mode(verb::print_config, "--print-config",
           "Prints the effective values and where each came from");
  add_mode(verb::schema, "--schema", "Prints a JSON Schema of the config, for editors");

  const auto add = [&](verb action, const char* name, const char* help) {
    auto* command =
        parser.add_subcommand(name, help)->callback([&line, action] { line.action = action; });
    for (auto* mode : modes)
      command->excludes(mode);
    return command;
  };
  auto* run = add(verb::run, "run", "Starts one worker alone, runs its command and stops");
  run->add_option("WORKER", line.unit, "Its name")->required();
  run->add_option("ARGS", line.arguments, "For its command, options too");
  run->positionals_at_end();
  auto* status =
      add(verb::status, "status", "Shows the running node's units; exits with 0 if it is ready");
  status->add_flag("--json", line.as_json, "Prints JSON");
  status->add_flag("--cluster", line.whole_cluster,
                   "Shows every node that discovery knows instead");
  add(verb::events, "events", "Follows the running node's transitions")
      ->add_flag("--json", line.as_json, "Prints JSON on a terminal too");
  auto* install = add(verb::install, "install", "Starts a unit in the running node");
  install->add_option("NAME", line.unit, "Its name")->required();
  install->add_option("KEY=VALUE", line.arguments,
                      "Its table, as in type=demo; default: the config's");
  add(verb::uninstall, "uninstall", "Stops a unit in the running node")
      ->add_option("NAME", line.unit, "Its name")
      ->required();
  add(verb::stop, "stop", "Shuts the running node down, and waits for that")
      ->add_flag("--notice", line.with_notice, "Gives notice first, as SIGTERM does");

  try {
    parser.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& failure) {
    return parser.exit(failure) == 0 ? 0 : static_cast<int>(exit_status::bad_usage);
  }
  // CLI11 would take "[a,b]" for two arguments.
  if (line.action == verb::run) {
    const auto named =
        std::find(std::find(words.begin() + 1, words.end(), std::string_view{"run"}) + 1,
                  words.end(), line.unit);
    line.arguments.assign(std::min(named + 1, words.end()), words.end());
  }
  line.source = config::file(line.file);
  for (auto& each : assignments)
    line.source.set(std::move(each));
  return line;
}

} // namespace troupe
