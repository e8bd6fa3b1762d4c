#include "troupe/root/root_actor.hpp"

#include "troupe/core/wording.hpp"
#include "troupe/root/shutdown.hpp"

namespace troupe {
namespace {

class root_actor final : public pinned_actor {
public:
  root_actor(caf::actor_config& config, std::shared_ptr<loop> home,
             std::shared_ptr<app_context> app, caf::actor monitor, root_hooks hooks)
      : pinned_actor(config, std::move(home), app->log), app_(std::move(app)),
        monitor_(std::move(monitor)), hooks_(std::move(hooks)) {}

  const char* name() const override { return "troupe.root"; }

private:
  caf::behavior make_behavior() override {
    set_down_handler([this](const caf::down_msg& down) {
      if (tree_)
        tree_->on_down(down.source.id());
    });
    return {
        [this](msg::moved& news) {
          if (tree_)
            tree_->on_moved(sender(), std::move(news));
        },
        [this](msg::stepped& news) {
          if (tree_)
            tree_->on_stepped(sender(), std::move(news));
        },
        [this](const msg::report_events&) {
          if (tree_)
            tree_->report_events();
        },
        [this](const msg::mishap& news) {
          if (tree_)
            tree_->on_mishap(sender(), news);
        },
        [this](const msg::calls& news) {
          if (const auto where = tree_ ? tree_->units.find(sender()) : std::nullopt)
            tree_->units.on_calls(*where, news.service);
        },
        [this](const msg::standing&) {
          if (const auto where = tree_ ? tree_->units.find(sender()) : std::nullopt)
            where->unit->on_standing(*where->slot);
        },
        [this](msg::start& order) { start(std::move(order)); },
        [this](msg::install& order) {
          if (accepts(order.done))
            tree_->units.install(order.name, std::move(order.spec), std::move(order.done));
        },
        [this](msg::uninstall& order) {
          if (accepts(order.done))
            tree_->units.uninstall(order.name, std::move(order.done));
        },
        [this](const msg::reload& order) {
          if (!accepts(order.done))
            return;
          const auto changed = tree_->units.resettle(*order.layout);
          log().info({{"event", "reload"}}, "reloaded the config: {}",
                     changed.empty() ? "no unit's settings have changed"
                                     : "new settings for " + brief(changed));
          order.done({});
        },
        [this](msg::stop& order) { stop(std::move(order.reason), order.warning); },
        [this](const msg::command_ended&) {
          stop(std::string{msg::command_ended::reason}, notice::skip);
        },
        [this](const msg::hurry&) {
          if (shutdown_)
            shutdown_->hurry();
        },
        [this](const msg::retire&) { finish(); },
    };
  }

  caf::actor_id sender() { return current_sender()->id(); }

  void plant(std::shared_ptr<const plan> layout) {
    tree_ = std::make_unique<tree>(
        *this, app_, std::move(monitor_), std::move(layout),
        [this](std::string reason, notice warning) { stop(std::move(reason), warning); });
  }

  void start(msg::start order) {
    if (tree_ || stopping_) {
      order.done(conflict("an app starts only once"));
      return;
    }
    plant(std::move(order.layout));
    tree_->start(std::move(order.done));
  }

  bool accepts(const completion& done) {
    if (!tree_)
      done(stopping_ ? unavailable("the app has stopped")
                     : conflict("the app has not been started"));
    return tree_ != nullptr;
  }

  void stop(std::string reason, notice warning) {
    if (std::exchange(stopping_, true)) {
      if (shutdown_ && warning == notice::skip)
        shutdown_->end_notice();
      return;
    }
    if (!tree_)
      plant(std::make_shared<plan>());
    tree_->units.close(reason);
    shutdown_ = std::make_unique<shutdown>(*tree_, std::move(reason), warning, hooks_.stragglers);
    // On a later turn, since the roster may be what is calling.
    home().post([this] {
      fiber_ptr{new fiber{make_scope(), "the shutdown"}}->start(
          [this]() -> task<> { result_ = co_await shutdown_->run(); },
          [this](const std::exception_ptr& failure) { on_stopped(failure); });
    });
  }

  void on_stopped(const std::exception_ptr& failure) {
    if (failure)
      result_ = {exit_status::abandoned, "the shutdown failed", {to_error(failure).message()}};
    shutdown_.reset();
    tree_.reset();
    log().log(result_.status == exit_status::clean ? log_level::info : log_level::error,
              {{"event", "exit"}, {"code", result_.exit_code()}}, "stopped{}{}",
              result_.problems.empty() ? "" : ": ", brief(result_.problems, "; "));
    hooks_.on_stopped(result_);
  }

  void on_finish() override {
    app_.reset();
    hooks_ = {};
  }

  std::shared_ptr<app_context> app_;
  caf::actor monitor_;
  root_hooks hooks_;
  /// Null before the start and after the shutdown.
  std::unique_ptr<tree> tree_;
  std::unique_ptr<shutdown> shutdown_;
  outcome result_;
  bool stopping_ = false;
};

} // namespace

caf::actor spawn_root(caf::actor_system& system, std::shared_ptr<app_context> app,
                      caf::actor monitor, root_hooks hooks) {
  auto& home = app->loops.control();
  return spawn_pinned<root_actor>(system, home, std::move(app), std::move(monitor),
                                  std::move(hooks));
}

} // namespace troupe
