#pragma once

#include "troupe/sql/sql.hpp"
#include "troupe/sqlite/connection.hpp"

#include <list>
#include <mutex>

namespace troupe::sqlite_driver {

/// Lends connections to tasks on any loop, first come, first served. Waiting takes no thread.
class pool : public std::enable_shared_from_this<pool> {
public:
  static constexpr std::size_t max_waiting = 10'000;

  /// Goes back to the pool when the last copy is gone, after any open transaction is rolled back.
  using lease = std::shared_ptr<connection>;

  /// Blocks.
  pool(const std::string& path, std::size_t size);

  /// Throws `overloaded`, `unavailable` once closed, or `sql_error` after `lock_timeout`.
  task<lease> borrow();

  /// Closes the idle connections now, and the others when they come back. Blocks.
  void close();

  static sql_error stayed_busy();

  /// Throws unless a further call may wait.
  static void check_room(bool is_closed, std::size_t waiting);

private:
  struct borrower;

  lease lend(std::unique_ptr<connection> lent);
  void take_back(std::unique_ptr<connection> returned);

  std::mutex mutex_;
  std::vector<std::unique_ptr<connection>> idle_;
  std::list<std::shared_ptr<borrower>> waiting_;
  bool closed_ = false;
};

} // namespace troupe::sqlite_driver
