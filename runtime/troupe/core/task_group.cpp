#include "troupe/core/task_group.hpp"

#include <fmt/format.h>

#include <map>

namespace troupe {

fiber_ptr task_group::add(const char* what, const request_context& context) {
  fiber_ptr member{new fiber{scope_, what, context}};
  member->group_ = this;
  member->parent_ = parent_;
  members_.push_back(*fiber_ptr{member}.detach());
  publish_size();
  return member;
}

void task_group::spawn(const char* what, task_function body, fiber::completion done) {
  const auto member = add(what);
  member->start(std::move(body), or_report(*member, std::move(done)));
}

void task_group::queue(const char* what, task_function body, fiber::completion done) {
  const auto member = add(what, request_context::inherited());
  scope_->home().post(
      [member, body = std::move(body), done = or_report(*member, std::move(done))]() mutable {
        if (!member->abandoned_)
          member->start(std::move(body), std::move(done));
      });
}

std::string task_group::describe() const {
  std::map<std::string_view, std::size_t> counts;
  for (const auto& member : members_)
    ++counts[member.what()];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [what, count] : counts)
    parts.push_back(count == 1 ? std::string{what} : fmt::format("{} ({})", what, count));
  return fmt::format("{}", fmt::join(parts, ", "));
}

void task_group::cancel() {
  for (auto& member : members_)
    member.cancel();
}

void task_group::abandon() {
  while (!members_.empty()) {
    members_.front().abandon();
    remove(members_.front());
  }
}

task<> task_group::join() {
  try {
    co_await changed_.until([this] { return empty(); });
    co_return;
  } catch (const cancelled&) { // NOLINT(bugprone-empty-catch): a handler cannot await
  }
  co_await end_by(never);
  throw cancelled{};
}

task<bool> task_group::end_by(time_point deadline) {
  cancel();
  const bool ended = co_await changed_.until([this] { return empty(); }, deadline,
                                             condition::on_cancel::keep_waiting);
  abandon();
  co_return ended;
}

void task_group::remove(fiber& ended) {
  const fiber_ptr release{&ended, false};
  ended.group_ = nullptr;
  members_.erase(members_.iterator_to(ended));
  publish_size();
  if (members_.empty())
    changed_.notify();
}

void task_group::publish_size() noexcept {
  if (tally_ != nullptr)
    tally_->store(members_.size(), std::memory_order_relaxed);
}

fiber::completion task_group::or_report(fiber& member, fiber::completion done) const {
  if (done)
    return done;
  return [&member](const std::exception_ptr& failure) {
    if (failure && !(member.cancel_requested() && is_cancellation(failure)))
      member.scope_->report(member.what(), failure);
  };
}

} // namespace troupe
