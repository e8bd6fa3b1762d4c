#include "troupe/sqlite/sqlite.hpp"

#include "troupe/backend/meter.hpp"
#include "troupe/core/offload.hpp"
#include "troupe/core/on_exit.hpp"
#include "troupe/core/text.hpp"
#include "troupe/sqlite/pool.hpp"
#include "troupe/sqlite/readers.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

using sqlite_driver::pool;

constexpr std::string_view in_memory = ":memory:";

std::string path_of(const component_config& config) {
  auto path = trim(config.url.reveal());
  path = trim(path.substr(path.find(':') + 1));
  if (path.starts_with("//"))
    path.remove_prefix(2);
  if (path.empty() || path.contains('?'))
    throw invalid(R"(must be "sqlite:PATH" or "sqlite::memory:", with no options)");
  return path == in_memory ? std::string{path}
                           : (config.directory / path).lexically_normal().string();
}

/// Whether `text` is worth offering to a reader, which has the last word.
bool looks_like_query(std::string_view text) {
  const auto operation = operation_of(text);
  return operation == "SELECT" || operation == "WITH";
}

class session final : public sql_session {
public:
  session(pool::lease held, std::shared_ptr<backend::meter> meter)
      : held_(std::move(held)), meter_(std::move(meter)) {}

  task<sql_result> run(sql_statement statement) override {
    const auto operation = operation_of(statement.text);
    return meter_->measure(operation, exclusively(std::move(statement), true));
  }

  task<> commit() override {
    co_await meter_->measure("COMMIT", exclusively({"COMMIT", {}}, false));
  }

private:
  task<sql_result> exclusively(sql_statement statement, bool interruptible) {
    if (std::exchange(busy_, true))
      throw sql_refusal::overlapping_statements();
    const on_exit release{[this] { busy_ = false; }};
    // After some errors SQLite rolls back by itself, and would commit each further statement.
    if (!held_->in_transaction())
      throw sql_refusal::transaction_ended();
    co_return co_await offload([&](const std::stop_token& stop) {
      return held_->run(statement, interruptible ? stop : std::stop_token{});
    });
  }

  pool::lease held_;
  std::shared_ptr<backend::meter> meter_;
  bool busy_ = false;
};

} // namespace

void sqlite::check(const component_config& config) {
  path_of(config);
  if (config.tls || config.timeout || config.max_calls)
    throw invalid("is for SQLite, which takes no timeout, max_calls or TLS");
}

// Each connection to ":memory:" would be a database of its own.
sqlite::sqlite(const component_config& config)
    : path_(path_of(config)),
      pool_size_(path_ == in_memory ? 1 : config.pool_size.value_or(default_pool_size)),
      meter_(std::make_shared<backend::meter>(config, scheme)) {}

task<> sqlite::connect() {
  try {
    co_await offload([this] {
      writer_ = std::make_shared<pool>(path_, 1);
      if (pool_size_ > 1)
        readers_ = std::make_shared<sqlite_driver::readers>(path_, pool_size_ - 1);
    });
  } catch (const sql_error& failure) {
    const auto& kind = failure.why() == sql_error::cause::busy ? unreachable : unavailable;
    throw kind(fmt::format("cannot open {}: {}", path_, failure.what()));
  }
}

task<> sqlite::disconnect() {
  return offload([this] {
    if (readers_)
      readers_->close();
    writer_->close();
  });
}

task<sql_result> sqlite::run(sql_statement statement) {
  const auto operation = operation_of(statement.text);
  return meter_->measure(operation, run_alone(std::move(statement)));
}

task<sql_result> sqlite::run_alone(sql_statement statement) {
  if (readers_ && looks_like_query(statement.text))
    if (auto answer = co_await readers_->query(statement))
      co_return std::move(*answer);
  const auto writer = co_await writer_->borrow();
  auto answer =
      co_await offload([&](const std::stop_token& stop) { return writer->run(statement, stop); });
  if (writer->in_transaction())
    throw sql_refusal::bare_begin();
  co_return answer;
}

task<std::shared_ptr<sql_session>> sqlite::open_transaction() {
  auto writer = co_await writer_->borrow();
  // IMMEDIATE, because a transaction that reads first can fail at once when it comes to write.
  co_await offload(
      [&](const std::stop_token& stop) { writer->run({"BEGIN IMMEDIATE", {}}, stop); });
  co_return std::make_shared<session>(std::move(writer), meter_);
}

} // namespace troupe
