#pragma once

#include "troupe/core/component.hpp"
#include "troupe/core/slot_claims.hpp"
#include "troupe/sql/row_reader.hpp"

#include <memory>

namespace troupe {

/// What the database refused. A handler that lets it out answers "internal error", since its text
/// describes the schema.
class sql_error : public std::runtime_error {
public:
  enum class cause : std::uint8_t {
    /// A unique, foreign key, not-null or check constraint.
    constraint,
    /// A lock could not be had, in time or at all. Nothing was changed, and trying again may help.
    busy,
    other,
  };

  sql_error(cause why, const std::string& message) : std::runtime_error(message), cause_(why) {}
  cause why() const noexcept { return cause_; }

private:
  cause cause_;
};

/// The refusals that every driver has.
namespace sql_refusal {
sql_error argument_count(std::size_t wanted, std::size_t given);
sql_error statement_count();
sql_error bare_begin();
sql_error overlapping_statements();
sql_error transaction_ended();
} // namespace sql_refusal

/// How many a connection keeps.
inline constexpr std::size_t max_prepared_statements = 256;

/// The first word of a statement, which names its span and which drivers go by; "SQL" unless it
/// is a common one.
std::string_view operation_of(std::string_view statement);

/// Runs statements: a database, or a transaction on one. Each call takes one statement with a `?`
/// for each argument. Arguments are bound, never pasted, and are copied before the call returns.
class sql_runner {
public:
  virtual ~sql_runner() = default;

  /// Returns how many rows were inserted, changed or deleted.
  template <class... Args>
  task<std::int64_t> execute(std::string_view text, const Args&... args) {
    return affected(run({std::string{text}, {to_sql_value(args)...}}));
  }

  /// `Row` is a described struct, filled by column name, or the type of the only column.
  template <class Row, class... Args>
  task<std::vector<Row>> query(std::string_view text, const Args&... args) {
    return rows<Row>(run({std::string{text}, {to_sql_value(args)...}}));
  }

  /// The first row, if there is one.
  template <class Row, class... Args>
  task<std::optional<Row>> query_one(std::string_view text, const Args&... args) {
    return first(query<Row>(text, args...));
  }

  virtual task<sql_result> run(sql_statement statement) = 0;

private:
  static task<std::int64_t> affected(task<sql_result> pending);

  template <class Row>
  static task<std::vector<Row>> rows(task<sql_result> pending) {
    co_return row_reader{co_await std::move(pending)}.all<Row>();
  }

  template <class Row>
  static task<std::optional<Row>> first(task<std::vector<Row>> pending) {
    auto all = co_await std::move(pending);
    co_return all.empty() ? std::nullopt : std::optional<Row>{std::move(all.front())};
  }
};

/// A driver's connection with an open transaction. Destroying it rolls back what is not committed.
class sql_session {
public:
  virtual ~sql_session() = default;
  virtual task<sql_result> run(sql_statement statement) = 0;

  /// Once it has begun, it is awaited even if the caller is cancelled.
  virtual task<> commit() = 0;
};

/// Statements that take effect together at `commit`, or not at all. Run one at a time.
class transaction final : public sql_runner {
public:
  explicit transaction(std::shared_ptr<sql_session> session) : session_(std::move(session)) {}
  transaction(transaction&&) = default;
  transaction& operator=(transaction&&) = default;

  task<sql_result> run(sql_statement statement) override;
  task<> commit();

  /// What the destructor does if `commit` has not succeeded.
  void rollback() noexcept { session_.reset(); }

private:
  std::shared_ptr<sql_session> open_session() const;

  std::shared_ptr<sql_session> session_;
};

enum class sql_dialect : std::uint8_t { sqlite, postgres, mysql, other };

/// An SQL database, whatever its driver: `co_await env.require<troupe::sql>("db")`.
class sql : public component, public sql_runner, public slot_claims {
public:
  task<transaction> begin();

  /// For the statements that the databases spell differently.
  virtual sql_dialect dialect() const noexcept { return sql_dialect::other; }

  /// Keeps one row for each job in the table `troupe_cron`, which it makes if there is none.
  task<verdict> claim(std::string job, cron_slot slot) override;

protected:
  virtual task<std::shared_ptr<sql_session>> open_transaction() = 0;
};

} // namespace troupe
