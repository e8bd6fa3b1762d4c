#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/lifecycle/app_context.hpp"
#include "troupe/root/plan.hpp"

namespace troupe {

/// The app's part in its cluster, from before the first unit starts until after the node has
/// stopped. It is part of the root, on the control loop.
class membership {
public:
  /// Gives the app its cluster and its providers.
  membership(loop& control, std::shared_ptr<app_context> app, const plan& layout);
  ~membership() { *self_ = nullptr; }

  /// `on_outcome` is called with success once units may start, and before that with any failure.
  /// With no store, it is called at once.
  void join(const discovery::options& options, unique_function<void(const result<>&)> on_outcome);

  /// Other nodes hear of it soon, together with the changes that follow.
  void note_transition();

  task<> disconnect(time_point deadline);

private:
  loop& control_;
  std::shared_ptr<app_context> app_;
  /// For what the store's loop posts.
  std::shared_ptr<membership*> self_ = std::make_shared<membership*>(this);
  unique_function<void(const result<>&)> on_outcome_;
  timer telling_;
  bool has_store_ = false;
};

} // namespace troupe
