#pragma once

#include "troupe/config/config.hpp"
#include "troupe/http/endpoint.hpp"
#include "troupe/lifecycle/transition.hpp"
#include "troupe/rpc/endpoint.hpp"
#include "troupe/rpc/grpc_port.hpp"
#include "troupe/unit/unit_type.hpp"

namespace boost::json {
class value;
}

namespace troupe {

enum class restart_policy : std::uint8_t { never, on_failure, always };
BOOST_DESCRIBE_ENUM(restart_policy, never, on_failure, always)

/// The keys of a unit's table, but for `type` and `settings`.
struct unit_options {
  static constexpr std::size_t max_instances = 100'000;

  std::optional<http::endpoint> http;
  std::optional<rpc::endpoint> rpc;
  std::optional<grpc_endpoint> grpc;
  std::size_t instances = 1;
  std::vector<std::string> needs;
  duration start_timeout = std::chrono::seconds{30};
  duration ready_timeout = std::chrono::seconds{1};
  restart_policy restart = restart_policy::on_failure;
  bool optional = false;
  bool autostart = true;
  bool singleton = false;
  std::size_t max_jobs = 10'000;
  std::size_t max_asks = 10'000;
};
BOOST_DESCRIBE_STRUCT(unit_options, (),
                      (http, rpc, grpc, instances, needs, start_timeout, ready_timeout, restart,
                       optional, autostart, singleton, max_jobs, max_asks))

/// A unit's table, checked.
struct unit_spec : unit_options {
  static constexpr std::string_view node_name = "node";

  std::string name;
  unit_kind kind = unit_kind::worker;
  /// Whether the file itself has its table, and not only `--set` or a server.
  bool is_in_file = false;
  std::shared_ptr<const unit_type> type;
  std::shared_ptr<const void> settings;
  /// The table that `settings` was read from, to tell whether it has changed; null if it is empty.
  std::shared_ptr<const boost::json::value> given_settings;
  /// Set if it is to run its command with these arguments, and no Blocks or timers.
  std::optional<std::vector<std::string>> command;

  /// A copy that serves HTTP on a socket that is listening already.
  std::shared_ptr<const unit_spec> with_socket(std::shared_ptr<const descriptor> socket) const;

  /// The top-level table of the config that it belongs in.
  std::string_view table() const { return kind == unit_kind::service ? "services" : "workers"; }

  bool has_settings_of(const unit_spec& other) const;

  /// Records any faults in `in`. Without `kind`, the table may name one; if it does not, a type
  /// that can be a service is one.
  static unit_spec read(std::string_view name, std::optional<unit_kind> kind,
                        const codec::reader& in, const unit_type_map& types);
};

using unit_spec_ptr = std::shared_ptr<const unit_spec>;

/// Reads one unit's table on its own. Throws `config_error`.
unit_spec_ptr read_unit(std::string_view name, const config& source, const unit_type_map& types);

} // namespace troupe
