#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/fiber.hpp"

#include <string>

namespace troupe {

/// The running tasks of one kind, so that they can be awaited, cancelled or abandoned together.
/// Belongs to one loop, and abandons what is left when it is destroyed.
class task_group {
public:
  /// `changed` is notified whenever the group becomes empty. Other threads may read its size from
  /// `tally`, if there is one.
  task_group(std::shared_ptr<scope> owner, condition& changed,
             std::atomic<std::size_t>* tally = nullptr)
      : scope_(std::move(owner)), changed_(changed), tally_(tally) {}

  /// For tasks that work for `parent`, and are abandoned with it.
  task_group(fiber_ptr parent, condition& changed) : task_group(parent->scope_, changed) {
    parent_ = std::move(parent);
  }

  task_group(const task_group&) = delete;
  task_group& operator=(const task_group&) = delete;
  ~task_group() { abandon(); }

  /// A fiber that counts as a member until the task that it is given has ended.
  fiber_ptr add(const char* what, const request_context& context = {});

  /// Starts `body` at once. Without `done`, a failure other than a cancellation that was asked for
  /// is reported to the scope.
  void spawn(const char* what, task_function body, fiber::completion done = {});

  /// Like `spawn`, but starts on a later turn of the loop, as part of the current request.
  void queue(const char* what, task_function body, fiber::completion done = {});

  bool empty() const noexcept { return members_.empty(); }
  std::size_t size() const noexcept { return members_.size(); }
  const scope& owner() const noexcept { return *scope_; }

  /// What is running, such as "job (3), GET /slow".
  std::string describe() const;

  void cancel();
  void abandon();

  /// Waits for all. If the caller is cancelled, so are they, and it throws once they have ended.
  task<> join();

  /// Cancels, waits until `deadline`, and abandons what is left. Returns whether all ended.
  task<bool> end_by(time_point deadline);

private:
  friend fiber;

  void remove(fiber& ended);
  void publish_size() noexcept;
  fiber::completion or_report(fiber& member, fiber::completion done) const;

  std::shared_ptr<scope> scope_;
  condition& changed_;
  std::atomic<std::size_t>* tally_;
  fiber_ptr parent_;
  boost::intrusive::list<fiber> members_;
};

} // namespace troupe
