#pragma once

#include "troupe/core/timer.hpp"
#include "troupe/discovery/cluster.hpp"

namespace troupe {

/// A singleton's bid, for as long as one instance lives. It keeps time on the instance's own loop,
/// so that the leader steps down even if discovery's loop is held up.
class candidacy {
public:
  /// Each function is called at most once. `on_deposed` gets the moment by which to have stopped.
  candidacy(discovery::cluster& voters, const std::string& name, callback on_elected,
            unique_function<void(time_point)> on_deposed);
  ~candidacy() { term_->on_news = {}; }

  std::int64_t token() const noexcept { return term_->token; }

  /// Whether it may begin something now.
  bool leads() const { return term_->home->now() < term_->step_down_at.load(); }

private:
  void review();

  std::shared_ptr<discovery::term> term_ = std::make_shared<discovery::term>();
  callback on_elected_;
  unique_function<void(time_point)> on_deposed_;
  timer alarm_;
  discovery::registration bid_;
};

} // namespace troupe
