#pragma once

#include "troupe/core/request_context.hpp"
#include "troupe/core/scope.hpp"
#include "troupe/core/task.hpp"

#include <boost/asio/cancellation_signal.hpp>
#include <boost/intrusive/list_hook.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>

namespace troupe {

class fiber;
using fiber_ptr = boost::intrusive_ptr<fiber>;

/// One task and all that it awaits. Every resumption passes through the fiber's executor, which is
/// how the request's context follows it and how an abandoned task is kept from ever resuming.
/// Belongs to its scope's loop.
class fiber : public boost::intrusive_ref_counter<fiber>,
              public boost::intrusive::list_base_hook<> {
public:
  /// Gets what the task threw, or null.
  using completion = unique_function<void(const std::exception_ptr&)>;

  /// `what` is a literal or from `loop::intern`.
  fiber(std::shared_ptr<scope> owner, const char* what, const request_context& context = {});

  /// Runs `body` until it first suspends. If it never does, `done` is called before this returns.
  void start(task_function body, completion done);

  /// Makes the task's current wait throw, and every later one, unless it resets its state.
  void cancel();

  /// The task will never resume or be freed, and its completion will not be called.
  void abandon();

  bool cancel_requested() const noexcept { return cancel_requested_; }
  const char* what() const noexcept { return what_; }
  request_context& context() noexcept { return context_; }

  /// The fiber that `executor` belongs to. Throws if it is none's.
  static fiber_ptr of(const boost::asio::any_io_executor& executor);

  /// The same, but null if it is none's.
  static fiber_ptr find(const boost::asio::any_io_executor& executor) noexcept;

  /// Runs `work` as part of `target`, on a later turn of its loop.
  template <class F>
  static void post(fiber_ptr target, F work) {
    auto& home = target->scope_->home();
    home.post(
        [target = std::move(target), work = std::move(work)]() mutable { target->run(work); });
  }

  /// Runs callbacks as part of this fiber.
  boost::asio::any_io_executor executor();

private:
  class executor_type;
  class cancellation_filter;
  friend class task_group;

  template <class F>
  void run(F& work);

  std::shared_ptr<scope> scope_;
  const char* what_;
  request_context context_;
  class task_group* group_ = nullptr;
  /// If that is abandoned, so is this; may be null.
  fiber_ptr parent_;
  bool cancel_requested_ = false;
  bool running_ = false;
  bool abandoned_ = false;
  /// Zero once the task has replaced the cancellation state that it was given.
  int live_filters_ = 0;
  boost::asio::cancellation_signal signal_;
};

template <class F>
void fiber::run(F& work) {
  if (abandoned_ || (parent_ && parent_->abandoned_)) {
    // Destroying the handler would unwind the task, which is running its code too.
    keep_forever(std::make_shared<F>(std::move(work)));
    return;
  }
  if (scope_->closed())
    return;
  const fiber_ptr keep{this};
  const request_context::entered in_request{context_};
  const loop::busy_with busy{scope_->home(), {scope_->owner(), what_}};
  try {
    work();
  } catch (...) {
    scope_->report("a callback", std::current_exception());
  }
  // Asio's operations hear only of a cancellation that comes while they wait, so pass it on to
  // the one that the task has just begun.
  if (cancel_requested_ && running_ && live_filters_ > 0)
    signal_.emit(boost::asio::cancellation_type::terminal);
}

} // namespace troupe
