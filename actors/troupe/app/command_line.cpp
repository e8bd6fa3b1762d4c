#include "troupe/app/command_line.hpp"

#include "troupe/lifecycle/outcome.hpp"
#include "troupe/observe/log_format.hpp"

#include <CLI/CLI.hpp>

#include <cstdio>

namespace troupe {

std::variant<command_line, int> command_line::parse(std::span<const char* const> arguments) {
  command_line line;
  line.file = "troupe.toml";
  std::vector<std::string> assignments;
  CLI::App parser{"Runs the services and workers that a TOML file names."};
  parser
      .add_option("-c,--config", line.file,
                  "The config file; default: $TROUPE_CONFIG, else ./troupe.toml")
      ->type_name("FILE")
      ->envname("TROUPE_CONFIG");
  parser.add_option("--set", assignments, "Overrides one value, as in --set log.level=debug")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  parser.add_flag("--check", line.check_only, "Checks the config and exits");
  try {
    parser.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& failure) {
    return parser.exit(failure) == 0 ? 0 : static_cast<int>(exit_status::bad_usage);
  }
  line.source = config::file(line.file);
  for (auto& each : assignments)
    line.source.set(std::move(each));
  return line;
}

void print_error(std::string_view lines) {
  std::string text;
  for (std::size_t end = 0; end != std::string_view::npos; lines.remove_prefix(end + 1)) {
    end = lines.find('\n');
    write_printable(text, lines.substr(0, end));
    text += '\n';
  }
  std::fputs(text.c_str(), stderr);
}

} // namespace troupe
