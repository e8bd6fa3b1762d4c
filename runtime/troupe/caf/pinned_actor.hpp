#pragma once

#include "troupe/caf/ask.hpp"
#include "troupe/caf/errors.hpp"
#include "troupe/caf/message_queue.hpp"
#include "troupe/core/scope.hpp"
#include "troupe/observe/logger.hpp"

#include <boost/intrusive/set.hpp>
#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

namespace troupe {

/// A CAF actor that runs on one loop only, and so shares its state with that loop's tasks.
///
/// None of CAF's deadly defaults apply: an unknown message, an error reply or an exception is
/// logged, and the actor carries on. Since the last handle may be dropped on any thread, whatever
/// belongs to the loop must be let go in `on_finish`, not in the destructor.
class pinned_actor : public caf::event_based_actor {
public:
  pinned_actor(caf::actor_config& config, std::shared_ptr<loop> home, logger log);

  /// See `await_reply`.
  template <class Reply = void, class Request>
  task<Reply> ask(caf::actor target, Request request) {
    return await_reply<Reply>(*this, std::move(target), make_element(std::move(request)), never);
  }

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

  /// Whether `answer` can serve the current message, which is when it is a plain request.
  bool can_answer() const noexcept;
  /// Like a response promise, without its allocations and counts.
  void answer(caf::mailbox_element_ptr reply);

  /// Gives a request an error reply, from any thread. Any other message gets none, since that would
  /// end its sender.
  void refuse(caf::mailbox_element& element, const error& reason);

  loop& home() const noexcept { return *home_; }
  caf::actor handle() const { return caf::actor_cast<caf::actor>(ctrl()); }

  using caf::event_based_actor::enqueue;
  void enqueue(caf::mailbox_element_ptr element, caf::execution_unit* sender) override;
  void launch(caf::execution_unit* spawner, bool lazy, bool hide) final;
  resume_result resume(caf::execution_unit* unused, std::size_t most) final;
  bool cleanup(caf::error&& reason, caf::execution_unit* host) final;
  void on_exit() final;

protected:
  /// Gets every message but replies. The default runs the behavior, which is made just before the
  /// first.
  virtual void receive(caf::mailbox_element& element);

  /// No exit message ends the actor by itself.
  virtual void on_exit_message(const caf::error& /*reason*/) {}

  virtual void on_finish() {}

  /// For `make_behavior`, before any other thread can have `log()`.
  void set_log(logger own) noexcept { log_ = std::move(own); }

  /// Whether `element` is one that `catch_up` or `finish` has sent.
  bool is_own(const caf::mailbox_element& element) const;

private:
  friend pending_ask;

  struct id_of_ask {
    using type = std::uint64_t;
    type operator()(const pending_ask& each) const noexcept { return each.id_; }
  };

  void schedule();
  void take(caf::mailbox_element_ptr element);
  void take_reply(caf::mailbox_element_ptr element);
  void unexpected(caf::mailbox_element& element);

  template <class Handle>
  void contain(caf::mailbox_element& element, Handle handle);

  message_queue messages_;
  std::shared_ptr<loop> home_;
  logger log_;
  boost::intrusive::set<pending_ask, boost::intrusive::key_of_value<id_of_ask>> asks_;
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
