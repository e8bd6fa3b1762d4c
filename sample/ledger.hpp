#pragma once

#include <troupe/troupe.hpp>

#include <map>
#include <random>

/// Counts names in memory and stores them in batches, in any SQL database.
///
/// If the connection breaks during a COMMIT, nobody knows whether the batch was stored. So each
/// batch stores its id too, and can be sent again without being counted twice.
class ledger {
public:
  using counts = std::map<std::string, std::int64_t, std::less<>>;

  /// Bounds the memory for names while the database is slow or away.
  static constexpr std::size_t max_names = 100'000;
  static constexpr std::size_t max_name_size = 200;

  troupe::task<> open(troupe::handle<troupe::sql> db) {
    db_ = std::move(db);
    // MySQL's text would take "Ada" and "ada" for one name.
    co_await make_table(fmt::format("greetings (name {} PRIMARY KEY, count BIGINT NOT NULL)",
                                    is_mysql() ? "VARBINARY(200)" : "TEXT"));
    co_await make_table("greeting_batches (id BIGINT PRIMARY KEY)");
  }

  troupe::result<> add(std::string_view name) {
    auto counted = fresh_.find(name);
    if (counted == fresh_.end()) {
      if (name.size() > max_name_size || troupe::json::as_utf8(name) != name || name.contains('\0'))
        return troupe::invalid(fmt::format("a name is text of {} bytes at most", max_name_size));
      if (fresh_.size() + batch_.size() >= max_names)
        return troupe::overloaded("overloaded: too many names are waiting to be stored");
      counted = fresh_.emplace(name, 0).first;
    }
    ++counted->second;
    return {};
  }

  /// What other instances have counted shows once it is stored.
  troupe::task<std::int64_t> count(std::string name) {
    for (;;) {
      const auto id = batch_id_;
      const auto found = co_await db_->query<std::int64_t>(
          "SELECT count FROM greetings WHERE name = ? "
          "UNION ALL SELECT -1 FROM greeting_batches WHERE id = ?",
          name, id);
      if (id != batch_id_)
        continue;
      const bool has_batch = std::ranges::contains(found, -1);
      const auto stored = found.empty() ? 0 : std::max<std::int64_t>(std::ranges::max(found), 0);
      co_return stored + (has_batch ? 0 : count_in(batch_, name)) + count_in(fresh_, name);
    }
  }

  bool is_stored() const { return batch_.empty() && fresh_.empty(); }

  /// Stores one batch and returns it. If it throws, the next call sends the same batch again.
  troupe::task<counts> store() {
    if (batch_.empty())
      batch_.swap(fresh_);
    if (batch_.empty())
      co_return counts{};
    auto transaction = co_await db_->begin();
    if (co_await is_new_batch(transaction)) {
      if (has_stored_)
        co_await transaction.execute("DELETE FROM greeting_batches WHERE id = ?", batch_id_ - 1);
      for (const auto& [name, count] : batch_)
        co_await transaction.execute(is_mysql()
                                         ? "INSERT INTO greetings VALUES (?, ?) "
                                           "ON DUPLICATE KEY UPDATE count = count + VALUES(count)"
                                         : "INSERT INTO greetings VALUES (?, ?) ON CONFLICT (name) "
                                           "DO UPDATE SET count = greetings.count + excluded.count",
                                     name, count);
      co_await transaction.commit();
    }
    has_stored_ = true;
    ++batch_id_;
    co_return std::exchange(batch_, {});
  }

private:
  static std::int64_t count_in(const counts& all, std::string_view name) {
    const auto found = all.find(name);
    return found != all.end() ? found->second : 0;
  }

  static std::int64_t random_id() {
    std::random_device source;
    return std::uniform_int_distribution<std::int64_t>{0, INT64_MAX / 2}(source);
  }

  troupe::task<bool> is_new_batch(troupe::transaction& transaction) const {
    try {
      co_await transaction.execute("INSERT INTO greeting_batches VALUES (?)", batch_id_);
      co_return true;
    } catch (const troupe::sql_error& failure) {
      if (failure.why() != troupe::sql_error::cause::constraint)
        throw;
      co_return false;
    }
  }

  bool is_mysql() const { return db_->dialect() == troupe::sql_dialect::mysql; }

  troupe::task<> make_table(std::string definition) {
    const auto statement = "CREATE TABLE IF NOT EXISTS " + definition;
    try {
      co_await db_->execute(statement);
      co_return;
    } catch (const troupe::sql_error&) { // NOLINT(bugprone-empty-catch): it is tried again
    }
    co_await db_->execute(statement); // Another instance may have made it at the same moment.
  }

  troupe::handle<troupe::sql> db_;
  counts fresh_;
  counts batch_;
  std::int64_t batch_id_ = random_id();
  bool has_stored_ = false;
};
