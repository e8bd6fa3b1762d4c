#pragma once

#include "troupe/caf/errors.hpp"
#include "troupe/core/condition.hpp"
#include "troupe/core/scope.hpp"
#include "troupe/observe/logger.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/execution_unit.hpp>

#include <unordered_map>

namespace troupe {

/// A CAF actor that runs on one loop only, and so shares its state with that loop's tasks.
///
/// None of CAF's deadly defaults apply: an unknown message, an error reply or an exception is
/// logged, and the actor carries on. Since the last handle may be dropped on any thread, whatever
/// belongs to the loop must be let go in `on_finish`, not in the destructor.
class pinned_actor : public caf::event_based_actor {
public:
  pinned_actor(caf::actor_config& config, std::shared_ptr<loop> home, logger log);

  /// Sends a request and awaits the reply. Throws an error reply, `timed_out` or `cancelled`.
  task<caf::message> ask(caf::actor target, caf::message content, time_point deadline = never);

  std::size_t pending_asks() const noexcept { return asks_.size(); }

  /// Waits until every message that is in the mailbox now has been received.
  task<> catch_up();

  /// Ends the actor. Unlike `quit`, it works outside a message handler too.
  void finish(caf::error reason = {});

  /// A scope on this actor's loop, whose failures go to its log.
  std::shared_ptr<scope> make_scope() const;

  const logger& log() const noexcept { return log_; }

  /// Runs `handlers` on a message, which need not be the one that has just arrived.
  void receive_with(caf::behavior& handlers, caf::mailbox_element& element);

  /// Gives a request an error reply, from any thread. Any other message gets none, since that would
  /// end its sender.
  void refuse(caf::mailbox_element& element, const error& reason);

  loop& home() const noexcept { return *executor_.home; }
  caf::actor handle() const { return caf::actor_cast<caf::actor>(ctrl()); }

  using caf::event_based_actor::enqueue;
  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit* sender) override;
  void launch(caf::execution_unit* spawner, bool lazy, bool hide) final;
  subtype_t subtype() const final { return io_actor; }
  caf::invoke_message_result consume(caf::mailbox_element& element) final;
  void on_exit() final;

protected:
  /// Gets every message but replies. The default runs the actor's behavior.
  virtual void receive(caf::mailbox_element& element);

  /// No exit message ends the actor by itself.
  virtual void on_exit_message(const caf::error& /*reason*/) {}

  virtual void on_finish() {}

  /// Whether `element` is one that `catch_up` or `finish` has sent.
  bool is_own(const caf::mailbox_element& element) const;

private:
  /// Queues this actor on its loop, and hands any other to CAF's scheduler.
  struct loop_executor final : caf::execution_unit {
    loop_executor(pinned_actor& owner, std::shared_ptr<loop> home);
    void exec_later(caf::resumable* job) override;

    pinned_actor& owner;
    std::shared_ptr<loop> home;
  };

  struct pending_ask {
    std::optional<caf::message> reply;
    condition answered;
  };

  void take_reply(caf::mailbox_element& element);
  void unexpected(caf::mailbox_element& element);

  template <class Handle>
  void contain(caf::mailbox_element& element, Handle handle);

  loop_executor executor_;
  logger log_;
  std::unordered_map<std::uint64_t, pending_ask*> asks_;
};

/// Restores on destruction whether this thread refers to an actor system. `spawn` makes it refer
/// to one, and that system's destructor then waits for the thread to end.
class thread_reference_guard {
public:
  thread_reference_guard();
  thread_reference_guard(const thread_reference_guard&) = delete;
  thread_reference_guard& operator=(const thread_reference_guard&) = delete;
  ~thread_reference_guard();

private:
  bool had_reference_;
};

/// Spawns `Actor{config, home, args...}`, from any thread. It is hidden, so that a system never
/// waits for an actor whose loop has stopped turning.
template <class Actor, class... Args>
caf::actor spawn_pinned(caf::actor_system& system, loop& home, Args&&... args) {
  const thread_reference_guard guard;
  return system.spawn<Actor, caf::hidden>(home.shared_from_this(), std::forward<Args>(args)...);
}

} // namespace troupe
