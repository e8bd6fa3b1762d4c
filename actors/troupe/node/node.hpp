#pragma once

#include "troupe/lifecycle/app_context.hpp"
#include "troupe/lifecycle/outcome.hpp"
#include "troupe/node/access.hpp"
#include "troupe/unit/unit_spec.hpp"

namespace troupe {

/// What the node may have the root do. Both are on the control loop.
class node_controls {
public:
  /// Without `spec`, it is the config's unit of that name.
  virtual void install(const std::string& name, unit_spec_ptr spec, completion done) = 0;
  virtual void uninstall(const std::string& name, completion done) = 0;
  virtual void stop(std::string reason, notice warning) = 0;

protected:
  ~node_controls() = default;
};

/// Describes the node: a built-in service, run on the control loop, that answers for the process.
/// `controls` must outlive it.
unit_spec node_spec(const node_options& options, std::shared_ptr<app_context> app,
                    unit_type_map types, node_controls& controls);

} // namespace troupe
