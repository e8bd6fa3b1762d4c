#pragma once

#include "troupe/core/offload.hpp"
#include "troupe/sqlite/connection.hpp"

#include <deque>
#include <mutex>

namespace troupe::sqlite_driver {

/// The connections that answer queries. Each stays on its thread of the offload pool while queries
/// wait, since changing threads costs several times as much as a lookup. Any loop may call it.
class readers : public std::enable_shared_from_this<readers> {
public:
  /// Blocks.
  readers(const std::string& path, std::size_t size);

  /// Empty if the statement is no mere query. Throws as `pool::borrow` and `connection::run` do.
  task<std::optional<sql_result>> query(const sql_statement& statement);

  /// Closes the idle connections now, and the others when no query is left. Blocks.
  void close();

private:
  struct job {
    callback run;
    /// Tells `run` which connection it has.
    std::shared_ptr<connection*> given;
  };

  void enqueue(job added);
  void work_with(std::unique_ptr<connection> own);

  std::mutex mutex_;
  std::vector<std::unique_ptr<connection>> idle_;
  std::deque<job> waiting_;
  bool closed_ = false;
};

} // namespace troupe::sqlite_driver
