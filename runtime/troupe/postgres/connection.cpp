#include "troupe/postgres/connection.hpp"

#include "troupe/core/offload.hpp"
#include "troupe/core/text.hpp"
#include "troupe/net/sockets.hpp"
#include "troupe/postgres/placeholders.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

namespace troupe::postgres_driver {
namespace {

/// Beyond two round trips.
constexpr duration quick_limit = std::chrono::milliseconds{2};

/// The server keeps the types that it has inferred for a statement's arguments, even after another
/// process has changed a column's.
constexpr duration prepared_lifetime = std::chrono::seconds{5};

bool is_failure(const result_ptr& result) {
  return result && PQresultStatus(result.get()) == PGRES_FATAL_ERROR;
}

bool has_field(const PGresult& result, int which, std::string_view value) {
  const auto* text = PQresultErrorField(&result, which);
  return text != nullptr && text == value;
}

/// Whether a prepared statement was refused, before it ran, for being gone or out of date.
bool is_outdated(const PGresult& failure) {
  return has_field(failure, PG_DIAG_SOURCE_FUNCTION, "RevalidateCachedQuery") ||
         has_field(failure, PG_DIAG_SOURCE_FUNCTION, "FetchPreparedStatement");
}

} // namespace

task<> connection::open(time_point deadline) {
  session_ = co_await offload(
      [&](const std::stop_token& stop) { return shared_->access.open(deadline, stop); });
}

void connection::encode(backend::call& request) {
  const auto& wanted = static_cast<const statement_call&>(request);
  if (wanted.sent_as == statement_call::form::control) {
    send_text(wanted.statement.text.c_str());
    sync({flight::kind::control});
    return;
  }
  const auto known = prepared_.find(wanted.statement.text);
  if (known == prepared_.end() || schema_ != shared_->schema ||
      (flights_.empty() && now() >= expiry_))
    prepare(wanted);
  else
    execute(wanted, known->second);
}

void connection::encode_ping() {
  sync({flight::kind::control});
}

void connection::prepare(const statement_call& request) {
  const auto& text = request.statement.text;
  if (text.contains('\0')) {
    sync({.sent = flight::kind::control,
          .refusal = std::make_exception_ptr(
              sql_error{sql_error::cause::other, "the statement has a NUL"})});
    return;
  }
  const auto schema = shared_->schema.load();
  // SET TRANSACTION must come first in a transaction, and one that has failed takes only ROLLBACK.
  const bool may_sweep = PQtransactionStatus(session_.get()) == PQTRANS_IDLE ||
                         (request.operation != "SET" && request.operation != "ROLLBACK");
  if (may_sweep && (std::exchange(schema_, schema) != schema || now() >= expiry_ ||
                    on_server_ >= max_prepared_statements)) {
    prepared_.clear();
    expiry_ = now() + prepared_lifetime;
    if (std::exchange(on_server_, 0) > 0)
      send_text("DEALLOCATE ALL");
  }
  ++on_server_;
  auto made = std::make_shared<prepared>("troupe" + std::to_string(++names_));
  check(PQsendPrepare(session_.get(), made->name.c_str(), number_placeholders(text).c_str(), 0,
                      nullptr));
  check(PQsendDescribePrepared(session_.get(), made->name.c_str()));
  sync({flight::kind::prepare, std::move(made)});
}

void connection::execute(const statement_call& request, std::shared_ptr<prepared> statement) {
  try {
    arguments_.assign(request.statement.parameters, statement->types);
  } catch (const sql_error&) {
    sync({.sent = flight::kind::control, .refusal = std::current_exception()});
    return;
  }
  check(PQsendQueryPrepared(session_.get(), statement->name.c_str(),
                            static_cast<int>(arguments_.values.size()), arguments_.values.data(),
                            arguments_.lengths.data(), arguments_.formats.data(), 0));
  sync({flight::kind::execute, std::move(statement)});
}

void connection::send_text(const char* text) {
  check(PQsendQueryParams(session_.get(), text, 0, nullptr, nullptr, nullptr, nullptr, 0));
}

void connection::sync(flight sent) {
  // libpq writes at every sync. The kernel holds back all but the first until `transmit`.
  if (flights_.empty())
    head_since_ = now();
  else if (!std::exchange(corked_, true))
    net::set_option(socket(), IPPROTO_TCP, TCP_CORK, 1);
  flights_.push_back(std::move(sent));
  check(PQpipelineSync(session_.get()));
}

void connection::transmit() {
  const int left = PQflush(session_.get());
  check(static_cast<int>(left >= 0));
  if (std::exchange(corked_, false))
    net::set_option(socket(), IPPROTO_TCP, TCP_CORK, 0);
  want({.read = true, .write = left > 0});
  // A flush that had to wait has also read, and the socket will not tell of that again.
  if (!flights_.empty() && PQisBusy(session_.get()) == 0)
    on_ready({});
}

void connection::on_ready(io_events ready) {
  if (ready.read)
    check(PQconsumeInput(session_.get()));
  bool sent_more = false;
  while (!flights_.empty() && PQisBusy(session_.get()) == 0) {
    result_ptr result{PQgetResult(session_.get())};
    check(static_cast<int>(PQstatus(session_.get()) == CONNECTION_OK));
    if (result && PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) {
      auto landed = std::move(flights_.front());
      flights_.pop_front();
      sent_more |= landed.sent == flight::kind::prepare;
      land(std::move(landed));
    } else if (result) {
      take(std::move(result));
    }
  }
  while (auto* unwanted = PQnotifies(session_.get()))
    PQfreemem(unwanted);
  if (ready.write || sent_more)
    transmit();
}

void connection::take(result_ptr result) {
  const auto status = PQresultStatus(result.get());
  if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH)
    throw invalid("COPY from or to the client is not supported");
  // The server says this as it goes, so it is no answer to the call.
  if (has_field(*result, PG_DIAG_SEVERITY_NONLOCALIZED, "FATAL") ||
      has_field(*result, PG_DIAG_SEVERITY_NONLOCALIZED, "PANIC"))
    throw unreachable(read_failure(*result).what());
  if (auto& kept = flights_.front().result; !is_failure(kept))
    kept = std::move(result);
}

void connection::land(flight landed) {
  const auto arrived = now();
  const auto took = arrived - std::exchange(head_since_, arrived);
  auto* request = head<statement_call>();
  if (landed.sent != flight::kind::execute)
    round_trip_ = std::min(round_trip_, load() == 1 && took > duration{} ? took : round_trip_);
  else
    landed.statement->is_quick =
        took < 2 * round_trip_ + quick_limit &&
        std::string_view{PQcmdStatus(landed.result.get())}.starts_with("SELECT");
  if (landed.sent == flight::kind::prepare && !is_failure(landed.result) && request != nullptr) {
    for (int i = 0; i < PQnparams(landed.result.get()); ++i)
      landed.statement->types.push_back(PQparamtype(landed.result.get(), i));
    if (std::ranges::none_of(landed.statement->types, rounds_silently))
      prepared_[request->statement.text] = landed.statement;
    execute(*request, std::move(landed.statement));
    return;
  }
  try {
    deliver(landed, request);
  } catch (const sql_error&) {
    answered(std::current_exception());
    return;
  }
  answered();
}

void connection::deliver(const flight& landed, statement_call* request) {
  auto* result = landed.result.get();
  const std::string_view tag = result != nullptr ? PQcmdStatus(result) : "";
  const bool outdated = is_failure(landed.result) && is_outdated(*result);
  if (outdated || tag.starts_with("ALTER") || tag.starts_with("DROP"))
    ++shared_->schema;
  if (request == nullptr)
    return;
  request->in_transaction = flights_.empty() && PQtransactionStatus(session_.get()) != PQTRANS_IDLE;
  request->was_stale = outdated;
  if (landed.refusal)
    std::rethrow_exception(landed.refusal);
  if (outdated)
    throw sql_error{sql_error::cause::busy, read_failure(*result).what()};
  if (is_failure(landed.result)) {
    // After a failover, only a new connection finds the new primary.
    read_only_ |= has_field(*result, PG_DIAG_SQLSTATE, "25006");
    throw read_failure(*result);
  }
  if (PQresultStatus(result) == PGRES_EMPTY_QUERY)
    throw sql_refusal::statement_count();
  if (landed.sent == flight::kind::control && tag == "ROLLBACK")
    throw sql_refusal::transaction_ended();
  request->result = read_result(*result);
}

bool connection::takes_more() const noexcept {
  const auto& last = flights_.back();
  return head_since_ < expiry_ && last.sent == flight::kind::execute && last.statement->is_quick &&
         (corked_ || now() - head_since_ < 2 * round_trip_ + quick_limit);
}

bool connection::is_reusable() const noexcept {
  return !read_only_ && PQtransactionStatus(session_.get()) == PQTRANS_IDLE;
}

void connection::check(int status) const {
  if (status == 0)
    throw unreachable(last_failure(*session_));
}

} // namespace troupe::postgres_driver
