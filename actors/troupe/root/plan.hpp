#pragma once

#include "troupe/component/component_spec.hpp"
#include "troupe/config/config.hpp"
#include "troupe/node/access.hpp"
#include "troupe/observe/log_queue.hpp"
#include "troupe/otlp/exporter.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// What the program has added to its app.
struct catalog {
  unit_type_map types;
  driver_map drivers;
};

struct runtime_options {
  static constexpr std::size_t max_threads = 1024;

  /// 0: the cores that the process may use.
  std::size_t threads = 0;
  bool fail_fast = false;
};
BOOST_DESCRIBE_STRUCT(runtime_options, (), (threads, fail_fast))

struct log_options {
  log_level level = log_level::info;
  /// Empty for "auto".
  std::optional<log_format> format;

  void read(const codec::reader& in);
};

struct shutdown_options {
  duration notice = std::chrono::seconds{5};
  /// The notice is part of it.
  duration timeout = std::chrono::seconds{25};
};
BOOST_DESCRIBE_STRUCT(shutdown_options, (), (notice, timeout))

/// A whole config, checked.
struct plan {
  runtime_options runtime;
  log_options log;
  shutdown_options shutdown;
  node_options node;
  otlp::options trace;
  std::vector<component_spec> components;
  std::vector<unit_spec_ptr> units;
  /// For units that are installed through the node.
  unit_type_map types;

  /// Throws `config_error` with every fault.
  static plan read(const config& source, const catalog& known);

  /// Leaves only the unit `name`, with no port, to run its command. Throws `config_error` if there
  /// is no such unit or it has none.
  void narrow_to_command(std::string_view name, std::vector<std::string> arguments);
};

} // namespace troupe
