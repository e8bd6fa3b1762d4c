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

} // namespace troupe
