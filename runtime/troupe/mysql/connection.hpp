#pragma once

#include "troupe/backend/connection.hpp"
#include "troupe/mysql/login.hpp"
#include "troupe/sql/statement_call.hpp"

#include <unordered_map>

namespace troupe::mysql_driver {

/// A session on the library's non-blocking calls. It runs one call at a time, as a chain of steps.
class connection final : public backend::connection {
public:
  explicit connection(std::shared_ptr<const login> access) : access_(std::move(access)) {}
  ~connection() override;

  task<> open(time_point deadline) override;

private:
  using statement_ptr = std::unique_ptr<MYSQL_STMT, closer>;
  using step = void (connection::*)();

  int socket() const noexcept override { return socket_; }
  void encode(backend::call& request) override;
  void encode_ping() override;
  void transmit() override {}
  void on_ready(io_events ready) override;
  bool is_reusable() const noexcept override { return !spent_ && !in_transaction(); }

  /// Calls `start`, then `resume` until it is done, then `next`. The library leaves its verdict in
  /// `status_`.
  template <class Handle, class... Args>
  void run(int (*start)(int*, Handle*, Args...), int (*resume)(int*, Handle*, int), step next,
           Handle* handle, std::type_identity_t<Args>... args);
  void proceed(int mask);

  // The steps, in order.
  void on_prepared();
  void execute();
  void on_executed();
  void on_stored();
  void skip_further_results();
  void on_plain_reply();
  void on_status();

  /// Whether the last step of a statement failed, in which case the call has been answered.
  bool has_failed();
  void refuse(unsigned number, const char* state, const char* text);
  void finish(std::exception_ptr failure = {});
  bool in_transaction() const noexcept;

  std::shared_ptr<const login> access_;
  session_ptr session_;
  int socket_ = -1;
  std::unordered_map<std::string, statement_ptr> prepared_;
  statement_ptr preparing_;
  MYSQL_STMT* running_ = nullptr;
  /// The library reads them after the call may have been given up.
  sql_statement statement_;
  std::optional<sql_result> result_;
  std::exception_ptr failure_;
  unique_function<int(int)> resume_;
  step next_ = nullptr;
  int mask_ = 0;
  int status_ = 0;
  bool spent_ = false;
};

} // namespace troupe::mysql_driver
