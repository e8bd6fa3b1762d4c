#include "troupe/mysql/connection.hpp"

#include "troupe/core/offload.hpp"
#include "troupe/core/text.hpp"
#include "troupe/mysql/values.hpp"

#include <errmsg.h>
#include <mysqld_error.h>

namespace troupe::mysql_driver {
namespace {

/// Whether the error is about the connection, so that nothing is known of the statement.
bool is_loss(unsigned number) {
  return IS_MYSQL_ERROR(number) || IS_MARIADB_ERROR(number) || number == ER_SERVER_SHUTDOWN ||
         number == ER_CONNECTION_KILLED;
}

/// The library goes by the columns that a statement had when it was prepared, even after its table
/// has changed.
bool has_fixed_columns(std::string_view text, MYSQL_STMT& prepared) {
  if (mysql_stmt_field_count(&prepared) == 0)
    return operation_of(text) != "CALL";
  while (text.contains('*'))
    if (!trim(take_until(text, '*')).ends_with('('))
      return false;
  return true;
}

} // namespace

connection::~connection() {
  if (!session_)
    return;
  if (mask_ != 0)
    break_off(*session_, mask_, resume_);
  // The session first, so that its statements say no goodbyes of their own.
  session_.reset();
}

task<> connection::open(time_point deadline) {
  session_ =
      co_await offload([&](const std::stop_token& stop) { return access_->open(deadline, stop); });
  socket_ = static_cast<int>(mysql_get_socket(session_.get()));
}

template <class Handle, class... Args>
void connection::run(int (*start)(int*, Handle*, Args...), int (*resume)(int*, Handle*, int),
                     step next, Handle* handle, std::type_identity_t<Args>... args) {
  resume_ = [this, resume, handle](int ready) { return resume(&status_, handle, ready); };
  next_ = next;
  proceed(start(&status_, handle, args...));
}

void connection::proceed(int mask) {
  mask_ = mask;
  if (mask != 0)
    want(events_of(mask));
  else
    (this->*next_)();
}

void connection::on_ready(io_events ready) {
  if (mask_ == 0)
    throw unreachable("the server closed the connection");
  proceed(resume_(mask_of(ready)));
}

void connection::encode(backend::call& request) {
  auto& wanted = static_cast<statement_call&>(request);
  statement_ = std::move(wanted.statement);
  const auto& text = statement_.text;
  if (wanted.sent_as == statement_call::form::control) {
    run(mysql_real_query_start, mysql_real_query_cont, &connection::on_plain_reply, session_.get(),
        text.data(), text.size());
  } else if (const auto known = prepared_.find(text); known != prepared_.end()) {
    running_ = known->second.get();
    execute();
  } else {
    // Closing one is a short write to an idle socket, with no reply.
    if (prepared_.size() >= max_prepared_statements)
      prepared_.clear();
    preparing_.reset(running_ = mysql_stmt_init(session_.get()));
    if (running_ == nullptr)
      throw std::bad_alloc{};
    run(mysql_stmt_prepare_start, mysql_stmt_prepare_cont, &connection::on_prepared, running_,
        text.data(), text.size());
  }
}

void connection::encode_ping() {
  run(mysql_ping_start, mysql_ping_cont, &connection::on_plain_reply, session_.get());
}

void connection::on_prepared() {
  if (has_failed())
    return;
  const my_bool on = 1;
  mysql_stmt_attr_set(running_, STMT_ATTR_UPDATE_MAX_LENGTH, &on);
  if (has_fixed_columns(statement_.text, *running_))
    prepared_.emplace(statement_.text, std::move(preparing_));
  if (head<statement_call>() != nullptr)
    execute();
  else
    finish();
}

void connection::execute() {
  auto& parameters = statement_.parameters;
  if (const auto wanted = mysql_stmt_param_count(running_); wanted != parameters.size()) {
    finish(std::make_exception_ptr(sql_refusal::argument_count(wanted, parameters.size())));
    return;
  }
  status_ = mysql_stmt_bind_param(running_, bind_parameters(parameters).data()) != 0 ? 1 : 0;
  if (!has_failed())
    run(mysql_stmt_execute_start, mysql_stmt_execute_cont, &connection::on_executed, running_);
}

void connection::on_executed() {
  if (has_failed())
    return;
  if (mysql_stmt_field_count(running_) > 0) {
    run(mysql_stmt_store_result_start, mysql_stmt_store_result_cont, &connection::on_stored,
        running_);
    return;
  }
  if (!result_)
    result_.emplace().affected = static_cast<std::int64_t>(mysql_stmt_affected_rows(running_));
  skip_further_results();
}

void connection::on_stored() {
  if (has_failed())
    return;
  if (!result_) {
    result_ = read_rows(*running_);
    // With RETURNING, the rows are those that were changed.
    if (const auto word = operation_of(statement_.text);
        word == "INSERT" || word == "REPLACE" || word == "DELETE")
      result_->affected = static_cast<std::int64_t>(result_->rows());
  }
  skip_further_results();
}

/// A procedure may give several. The first is the call's.
void connection::skip_further_results() {
  if (mysql_stmt_more_results(running_) != 0) {
    run(mysql_stmt_next_result_start, mysql_stmt_next_result_cont, &connection::on_executed,
        running_);
    return;
  }
  mysql_stmt_free_result(running_);
  finish();
}

void connection::on_plain_reply() {
  auto* session = session_.get();
  if (status_ != 0)
    refuse(mysql_errno(session), mysql_sqlstate(session), mysql_error(session));
  else
    finish();
}

bool connection::has_failed() {
  if (status_ == 0)
    return false;
  refuse(mysql_stmt_errno(running_), mysql_stmt_sqlstate(running_), mysql_stmt_error(running_));
  return true;
}

void connection::refuse(unsigned number, const char* state, const char* text) {
  if (is_loss(number))
    throw unreachable(text);
  // After a failover, only a new connection finds the new primary. After too large a packet, the
  // server hangs up.
  spent_ |= number == ER_OPTION_PREVENTS_STATEMENT || number == ER_NET_PACKET_TOO_LARGE;
  failure_ = std::make_exception_ptr(refusal(number, state, text));
  // Some errors end the transaction, and an error does not bring the server's status.
  if (constexpr std::string_view nothing = "DO 0"; in_transaction())
    run(mysql_real_query_start, mysql_real_query_cont, &connection::on_status, session_.get(),
        nothing.data(), nothing.size());
  else
    finish(std::exchange(failure_, {}));
}

void connection::on_status() {
  if (status_ != 0)
    throw unreachable(mysql_error(session_.get()));
  finish(std::exchange(failure_, {}));
}

void connection::finish(std::exception_ptr failure) {
  if (auto* request = head<statement_call>()) {
    request->in_transaction = in_transaction();
    request->result = std::move(result_).value_or(sql_result{});
  }
  result_.reset();
  preparing_.reset();
  statement_ = {};
  want({.read = true});
  answered(std::move(failure));
}

bool connection::in_transaction() const noexcept {
  unsigned status = 0;
  mariadb_get_infov(session_.get(), MARIADB_CONNECTION_SERVER_STATUS, &status);
  return (status & SERVER_STATUS_IN_TRANS) != 0 || (status & SERVER_STATUS_AUTOCOMMIT) == 0;
}

} // namespace troupe::mysql_driver
