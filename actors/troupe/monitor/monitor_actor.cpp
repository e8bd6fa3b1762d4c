#include "troupe/monitor/monitor_actor.hpp"

#include "troupe/lifecycle/lifecycle.hpp"

namespace troupe {
namespace {

using observer_ptr = std::shared_ptr<const std::function<void(const transition&)>>;

class monitor_actor final : public pinned_actor {
public:
  monitor_actor(caf::actor_config& config, std::shared_ptr<loop> home,
                std::shared_ptr<app_context> app)
      : pinned_actor(config, std::move(home), app->log), app_(std::move(app)) {}

  const char* name() const override { return "troupe.monitor"; }

private:
  caf::behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) { subscribers_.erase(down.source.id()); });
    return {
        [this](msg::events& news) {
          for (auto& each : news.happened) {
            if (const auto* move = std::get_if<transition>(&each))
              publish(*move);
            app_->history.add(std::move(each));
          }
        },
        [this](caf::subscribe_atom) { subscribe(sender()); },
        [this](caf::subscribe_atom, const caf::actor& subscriber) { subscribe(subscriber); },
        [this](caf::unsubscribe_atom) {
          demonitor(sender());
          subscribers_.erase(sender().id());
        },
        [this](msg::observe& request) {
          observers_.push_back(
              std::make_shared<observer_ptr::element_type>(std::move(request.observer)));
          replay([this](const caf::message& past) { tell(observers_.back(), past); });
        },
        [this](const msg::retire&) { retire(); },
    };
  }

  caf::actor sender() { return caf::actor_cast<caf::actor>(current_sender()); }

  void publish(const transition& move) {
    if (subscribers_.empty() && observers_.empty())
      return;
    const auto news = caf::make_message(move);
    for (const auto& [id, subscriber] : subscribers_)
      send(subscriber, news);
    for (const auto& observer : observers_)
      tell(observer, news);
  }

  template <class Visit>
  void replay(Visit visit) const {
    const auto& past = app_->history;
    for (auto number = past.first(); number < past.end(); ++number)
      if (const auto* move = std::get_if<transition>(&past[number]))
        visit(caf::make_message(*move));
  }

  void subscribe(const caf::actor& subscriber) {
    if (!subscriber || !subscribers_.emplace(subscriber.id(), subscriber).second)
      return;
    monitor(subscriber);
    replay([&](const caf::message& past) { send(subscriber, past); });
  }

  void tell(const observer_ptr& observer, const caf::message& news) {
    app_->loops.observers().post([observer, news, app = app_] {
      try {
        (*observer)(news.get_as<transition>(0));
      } catch (...) {
        app->log.fault("an observer", std::current_exception());
      }
    });
  }

  void retire() {
    subscribers_.clear();
    if (observers_.empty()) {
      finish();
      return;
    }
    // Their captures are users' code too, so they are destroyed over there.
    app_->loops.observers().post(
        [this, keep = handle(), observers = std::exchange(observers_, {})]() mutable {
          observers.clear();
          home().post([this, keep] { finish(); });
        });
  }

  void on_finish() override { app_.reset(); }

  std::shared_ptr<app_context> app_;
  std::map<caf::actor_id, caf::actor> subscribers_;
  std::vector<observer_ptr> observers_;
};

} // namespace

caf::actor spawn_monitor(caf::actor_system& system, std::shared_ptr<app_context> app) {
  auto& home = app->loops.control();
  return spawn_pinned<monitor_actor>(system, home, std::move(app));
}

} // namespace troupe
