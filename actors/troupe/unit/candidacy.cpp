#include "troupe/unit/candidacy.hpp"

namespace troupe {

candidacy::candidacy(discovery::cluster& voters, const std::string& name, callback on_elected,
                     unique_function<void(time_point)> on_deposed)
    : on_elected_(std::move(on_elected)), on_deposed_(std::move(on_deposed)),
      alarm_(*term_->home, [this] { review(); }) {
  term_->on_news = [this] { review(); };
  bid_ = voters.stand(name, term_);
}

void candidacy::review() {
  if (!on_deposed_)
    return;
  if (!leads()) {
    std::exchange(on_deposed_, {})(term_->ends_at);
    return;
  }
  alarm_.set(term_->step_down_at);
  if (on_elected_)
    std::exchange(on_elected_, {})();
}

} // namespace troupe
