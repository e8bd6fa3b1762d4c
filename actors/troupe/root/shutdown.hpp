#pragma once

#include "troupe/root/tree.hpp"

namespace troupe {

/// The one shutdown of an app, from the notice to the outcome. It belongs to the control loop.
class shutdown {
public:
  /// All that is left once the shutdown has been told to hurry.
  static constexpr duration hurried_time = std::chrono::milliseconds{500};

  shutdown(tree& whole, std::string reason, notice warning,
           std::function<std::size_t()> stragglers);

  task<outcome> run();
  void end_notice();
  void hurry();

private:
  task<> give_notice();
  task<> stop_units();
  task<> stop_components();
  task<> stop_node();
  task<> stop_monitor();
  task<> flush_traces();
  task<> await_plain_actors();

  time_point now() const { return tree_.root.home().now(); }
  msg::retire order() const { return {reason_, now(), deadline_}; }
  task<> abandon_loops(time_point silent_since);

  tree& tree_;
  std::string reason_;
  std::function<std::size_t()> stragglers_;
  time_point notice_ends_;
  time_point deadline_;
  stop_budget budget_;
};

} // namespace troupe
