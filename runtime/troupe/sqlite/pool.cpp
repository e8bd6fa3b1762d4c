#include "troupe/sqlite/pool.hpp"

#include "troupe/core/condition.hpp"
#include "troupe/core/loop.hpp"
#include "troupe/core/on_exit.hpp"

namespace troupe::sqlite_driver {

/// Apart from `home` and `queued`, it belongs to its loop.
struct pool::borrower {
  std::shared_ptr<loop> home = loop::here().shared_from_this();
  bool queued = true;
  lease granted;
  condition changed;
};

pool::pool(const std::string& path, std::size_t size) {
  while (idle_.size() < size)
    idle_.push_back(std::make_unique<connection>(path));
}

task<pool::lease> pool::borrow() {
  std::unique_lock lock{mutex_};
  check_room(closed_, waiting_.size());
  if (!idle_.empty()) {
    auto lent = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    co_return lend(std::move(lent));
  }
  const auto self = std::make_shared<borrower>();
  const auto place = waiting_.insert(waiting_.end(), self);
  lock.unlock();

  // A lease that is granted after we have given up goes back when the borrower is destroyed.
  const on_exit leave{[&] {
    const std::lock_guard relock{mutex_};
    if (self->queued)
      waiting_.erase(place);
  }};
  if (!co_await self->changed.until([&] { return self->granted != nullptr; },
                                    self->home->now() + lock_timeout))
    throw stayed_busy();
  co_return std::move(self->granted);
}

sql_error pool::stayed_busy() {
  return {sql_error::cause::busy, "the database stayed busy for " + format_duration(lock_timeout) +
                                      "; inside a transaction, run statements on the transaction"};
}

void pool::check_room(bool is_closed, std::size_t waiting) {
  if (is_closed)
    throw unavailable("the database has been disconnected");
  if (waiting >= max_waiting)
    throw overloaded("overloaded: too many calls are waiting for the database");
}

void pool::close() {
  std::unique_lock lock{mutex_};
  closed_ = true;
  const auto closing = std::exchange(idle_, {});
  lock.unlock();
}

pool::lease pool::lend(std::unique_ptr<connection> lent) {
  return {lent.release(), [self = shared_from_this()](connection* returned) {
            self->take_back(std::unique_ptr<connection>{returned});
          }};
}

void pool::take_back(std::unique_ptr<connection> returned) {
  // With a write-ahead log this only forgets pages, so it is quick enough for a loop.
  returned->rollback();
  std::unique_lock lock{mutex_};
  if (waiting_.empty()) {
    if (!closed_)
      idle_.push_back(std::move(returned));
    return;
  }
  auto next = std::move(waiting_.front());
  waiting_.pop_front();
  next->queued = false;
  lock.unlock();
  const auto home = next->home;
  home->post([next = std::move(next), granted = lend(std::move(returned))]() mutable {
    next->granted = std::move(granted);
    next->changed.notify();
  });
}

} // namespace troupe::sqlite_driver
