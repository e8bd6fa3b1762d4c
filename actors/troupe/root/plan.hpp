#pragma once

#include "troupe/component/component_spec.hpp"
#include "troupe/config/document.hpp"
#include "troupe/config/remote_config.hpp"
#include "troupe/discovery/options.hpp"
#include "troupe/node/access.hpp"
#include "troupe/observe/log_queue.hpp"
#include "troupe/otlp/exporter.hpp"
#include "troupe/rpc/provider_options.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// What the program has added to its app.
struct catalog {
  unit_type_map types;
  driver_map drivers;
  /// By the name of their table.
  std::map<std::string, std::function<std::unique_ptr<remote_config>()>, std::less<>> remotes = {};
  discovery::store_map stores = {};
  grpc_port_maker make_grpc = nullptr;

  /// The server that a config names; null if there is none. Records any faults in `root`.
  std::unique_ptr<remote_config> read_remote(const codec::reader& root) const;
};

struct runtime_options {
  static constexpr std::size_t max_threads = 1024;

  /// 0: the cores that the process may use.
  std::size_t threads = 0;
  bool fail_fast = false;
};
BOOST_DESCRIBE_STRUCT(runtime_options, (), (threads, fail_fast))

/// A `log_format`, or "auto".
struct log_style {
  std::optional<log_format> chosen;

  void read(const codec::reader& in);
  codec::outline outline() const;
};

struct log_options {
  log_level level = log_level::info;
  log_style format;
};
BOOST_DESCRIBE_STRUCT(log_options, (), (level, format))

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
  discovery::options discovery;
  rpc::provider_map providers;
  std::vector<component_spec> components;
  std::vector<unit_spec_ptr> units;
  /// For units that are installed through the node.
  unit_type_map types;
  grpc_port_maker make_grpc = nullptr;
  /// What it was read from, for a reload to compare with.
  std::shared_ptr<const boost::json::value> values;
  std::vector<std::string> empty_parts;

  /// Throws `config_error` with every fault.
  static plan read(const document& parsed, const catalog& known);
  static plan read(const config& source, const catalog& known) {
    return read(document{source}, known);
  }

  /// The key of `unit` that asks for what this app lacks, and the rest of that sentence.
  std::optional<std::pair<std::string_view, std::string_view>> lack_of(const unit_spec& unit) const;

  /// Leaves only the unit `name`, with no port, to run its command. Throws `config_error` if there
  /// is no such unit or it has none.
  void narrow_to_command(std::string_view name, std::vector<std::string> arguments);
};

} // namespace troupe
