#include "troupe/sqlite/readers.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/sqlite/pool.hpp"

namespace troupe::sqlite_driver {

readers::readers(const std::string& path, std::size_t size) {
  while (idle_.size() < size)
    idle_.push_back(std::make_unique<connection>(path));
}

task<std::optional<sql_result>> readers::query(const sql_statement& statement) {
  const auto given = std::make_shared<connection*>();
  std::optional<sql_result> answer;
  const auto work = [&](const std::stop_token& stop) {
    if ((*given)->only_reads(statement.text))
      answer = (*given)->run(statement, stop);
  };
  if (!co_await run_blocking_by([&](callback run) { enqueue({std::move(run), given}); }, work,
                                loop::here().now() + lock_timeout))
    throw pool::stayed_busy();
  co_return answer;
}

void readers::close() {
  std::unique_lock lock{mutex_};
  closed_ = true;
  const auto closing = std::exchange(idle_, {});
  lock.unlock();
}

void readers::enqueue(job added) {
  const std::lock_guard lock{mutex_};
  pool::check_room(closed_, waiting_.size());
  if (!idle_.empty()) {
    // The work takes the connection when it begins, so that a refusal loses none.
    const auto own = std::make_shared<std::unique_ptr<connection>>(std::move(idle_.back()));
    idle_.pop_back();
    if (!loop::here().host().offload(
            [self = shared_from_this(), own] { self->work_with(std::move(*own)); })) {
      idle_.push_back(std::move(*own));
      throw overloaded("overloaded: too much offloaded work is waiting");
    }
  }
  waiting_.push_back(std::move(added));
}

void readers::work_with(std::unique_ptr<connection> own) {
  std::unique_lock lock{mutex_};
  while (!waiting_.empty()) {
    auto next = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    *next.given = own.get();
    std::exchange(next.run, {})();
    lock.lock();
  }
  if (!closed_)
    idle_.push_back(std::move(own));
}

} // namespace troupe::sqlite_driver
