#include "troupe/unit/block_actor.hpp"

#include "troupe/core/backoff.hpp"
#include "troupe/core/task_group.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/lifecycle/lifecycle.hpp"

namespace troupe {
namespace {

class block_actor final : public pinned_actor {
public:
  block_actor(caf::actor_config& config, std::shared_ptr<loop> home, caf::actor root,
              block_spec spec)
      : pinned_actor(config, std::move(home), spec.log), body_(spec.body),
        label_(this->home().intern("the Block " + log().unit(), "a Block")),
        parts_(std::make_unique<parts>(*this, std::move(root), std::move(spec.owner))) {}

  const char* name() const override { return "troupe.block"; }

private:
  /// What must be let go on the loop.
  struct parts {
    parts(block_actor& self, caf::actor root, std::shared_ptr<scope> owner)
        : life(self, std::move(root), unit_kind::block), running(std::move(owner), changed),
          restart(self.home(), [&self] { self.run(); }),
          deadline(self.home(), [&self] { self.abandon(); }) {}

    lifecycle life;
    condition changed;
    task_group running;
    timer restart;
    timer deadline;
  };

  caf::behavior make_behavior() override {
    return {
        [this](const msg::begin&) { run(); },
        [this](const msg::retire& order) { retire(order); },
    };
  }

  void on_finish() override { parts_.reset(); }

  void run() {
    auto& life = parts_->life;
    life.renew();
    life.move_to(state::pending);
    life.move_to(state::ready);
    delays_.succeeded(home().now());
    parts_->running.spawn(
        label_, [body = body_] { return (*body)(); },
        [this](const std::exception_ptr& failure) { on_ended(failure); });
  }

  void on_ended(const std::exception_ptr& failure) {
    auto& life = parts_->life;
    if (life.current() == state::stopping) {
      if (failure && !is_cancellation(failure))
        log().fault("the Block", failure);
      life.move_to(state::stopped);
      end({});
    } else if (!failure) {
      life.move_to(state::stopping, "finished");
      life.move_to(state::stopped);
      end({});
    } else {
      const auto cause = to_error(failure);
      life.move_to_error(cause);
      life.move_to(state::stopping, cause.message());
      life.move_to(state::stopped);
      parts_->restart.set(home().now() + delays_.failed(home()));
      if (delays_.exhausted())
        end(to_caf(internal(cause.message())));
    }
  }

  void retire(const msg::retire& order) {
    if (ended_)
      return;
    if (parts_->running.empty()) {
      end({});
      return;
    }
    if (parts_->life.current() == state::ready)
      parts_->life.move_to(state::stopping, order.reason);
    parts_->deadline.set_by(order.deadline);
    parts_->running.cancel();
  }

  void abandon() {
    parts_->running.abandon();
    parts_->life.move_to(state::stopped, "abandoned");
    end(to_caf(timed_out("abandoned")));
  }

  void end(caf::error reason) {
    ended_ = true;
    parts_->restart.cancel();
    parts_->deadline.cancel();
    finish(std::move(reason));
  }

  const task_function* body_;
  const char* label_;
  std::unique_ptr<parts> parts_;
  backoff delays_;
  bool ended_ = false;
};

} // namespace

caf::actor spawn_block(caf::actor_system& system, caf::actor root, block_spec spec) {
  auto& home = spec.owner->home();
  return spawn_pinned<block_actor>(system, home, std::move(root), std::move(spec));
}

} // namespace troupe
