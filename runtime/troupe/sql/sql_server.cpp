#include "troupe/sql/sql_server.hpp"

#include "troupe/backend/pool.hpp"
#include "troupe/core/on_exit.hpp"
#include "troupe/sql/statement_call.hpp"

namespace troupe {
namespace {

constexpr auto control = statement_call::form::control;

class server_session final : public sql_session {
public:
  explicit server_session(backend::lease held) : held_(std::move(held)) {}

  ~server_session() override {
    statement_call rollback{{"ROLLBACK", {}}, control};
    held_.release(committed_ ? nullptr : &rollback);
  }

  task<> begin() {
    statement_call request{{"BEGIN", {}}, control};
    request.harmless = true;
    co_await exclusively(request);
  }

  // If its connection is lost, the server rolls it back.
  task<sql_result> run(sql_statement statement) override {
    statement_call request{std::move(statement)};
    request.harmless = true;
    co_await exclusively(request);
    co_return std::move(request.result);
  }

  task<> commit() override {
    statement_call request{{"COMMIT", {}}, control};
    request.shielded = true;
    co_await exclusively(request);
    committed_ = true;
  }

private:
  task<> exclusively(statement_call& request) {
    if (running_ != nullptr)
      throw sql_refusal::overlapping_statements();
    // Otherwise each further statement would commit by itself.
    if (ended_)
      throw sql_refusal::transaction_ended();
    running_ = &request;
    const on_exit finish{[this] { ended_ = !std::exchange(running_, nullptr)->in_transaction; }};
    co_await held_.perform(request);
  }

  backend::lease held_;
  const statement_call* running_ = nullptr;
  bool ended_ = false;
  bool committed_ = false;
};

} // namespace

sql_server::sql_server(const component_config& config, protocol spoken)
    : pool_(std::make_unique<backend::pool>(
          std::make_shared<backend::meter>(config, spoken.system), config,
          backend::pool_options{config.pool_size.value_or(default_pool_size), spoken.depth,
                                spoken.max_depth, std::move(spoken.make)})) {}

sql_server::~sql_server() = default;

task<> sql_server::connect() {
  return pool_->connect();
}

task<> sql_server::disconnect() {
  return pool_->disconnect();
}

task<> sql_server::ping() {
  return pool_->ping();
}

task<sql_result> sql_server::run(sql_statement statement) {
  for (bool is_retry = false;; is_retry = true) {
    statement_call request{std::move(statement)};
    try {
      co_await pool_->perform(request);
    } catch (const sql_error&) {
      if (!request.was_stale || is_retry)
        throw;
      statement = std::move(request.statement);
      continue;
    }
    if (request.in_transaction)
      throw sql_refusal::bare_begin();
    co_return std::move(request.result);
  }
}

task<std::shared_ptr<sql_session>> sql_server::open_transaction() {
  auto session = std::make_shared<server_session>(co_await pool_->reserve());
  co_await session->begin();
  co_return session;
}

} // namespace troupe
