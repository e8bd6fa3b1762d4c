// Greets callers and counts the greetings in a database, without losing one to a graceful stop.

#include <troupe/nacos/nacos.hpp>
#include <troupe/sqlite/sqlite.hpp>
#include <troupe/troupe.hpp>

#include <map>

using namespace std::chrono_literals;

namespace {

struct options {
  std::string greeting = "Hello";
};
BOOST_DESCRIBE_STRUCT(options, (), (greeting))

struct greeting {
  std::string message;
};
BOOST_DESCRIBE_STRUCT(greeting, (), (message))

struct tally {
  std::string name;
  std::int64_t count = 0;
};
BOOST_DESCRIBE_STRUCT(tally, (), (name, count))

class demo : public troupe::service<options> {
public:
  void routes(troupe::http::router& http) override {
    http.get("/api/v1/hello/{name}",
             [this](troupe::http::request& req) { return greet(req.param("name")); });
    http.get("/api/v1/hello/stats/{name}",
             [this](troupe::http::request& req) { return stats(req.param("name")); });
  }

  troupe::task<> startup(troupe::env& env) override {
    db_ = co_await env.require<troupe::sql>("db");
    co_await db_->execute(
        "CREATE TABLE IF NOT EXISTS greetings (name TEXT PRIMARY KEY, count BIGINT NOT NULL)");
    env.every(1s, [this] { return store(); });
  }

  // By now every request and the last interval have ended, and the database is still connected.
  troupe::task<> shutdown(std::string_view /*reason*/) override {
    // This is the last chance, so it outwaits another process's lock for as long as the stop
    // allows.
    while (!unstored_.empty()) {
      try {
        co_await store();
      } catch (const troupe::sql_error& failure) {
        if (failure.why() != troupe::sql_error::cause::busy)
          throw;
      }
    }
  }

private:
  using counts = std::map<std::string, std::int64_t, std::less<>>;

  /// Bounds the memory for names while the database is slow or away.
  static constexpr std::size_t max_names = 100'000;
  static constexpr std::size_t max_name_size = 200;

  troupe::result<greeting> greet(std::string_view name) {
    auto counted = unstored_.find(name);
    if (counted == unstored_.end()) {
      if (name.size() > max_name_size)
        return troupe::invalid(fmt::format("a name may have {} bytes at most", max_name_size));
      if (unstored_.size() >= max_names)
        return troupe::overloaded("overloaded: too many names are waiting to be stored");
      counted = unstored_.emplace(name, 0).first;
    }
    ++counted->second;
    return greeting{fmt::format("{}, {}!", settings()->greeting, name)};
  }

  troupe::task<tally> stats(std::string_view name) {
    // A transaction takes its turn with `store`, so no greeting is seen twice or not at all.
    // Those of other instances show once they are stored, within a second.
    auto snapshot = co_await db_->begin();
    const auto stored = co_await snapshot.query_one<std::int64_t>(
        "SELECT count FROM greetings WHERE name = ?", name);
    const auto waiting = unstored_.find(name);
    co_return tally{std::string{name},
                    stored.value_or(0) + (waiting != unstored_.end() ? waiting->second : 0)};
  }

  /// What a failed call leaves is stored by the next.
  troupe::task<> store() {
    if (unstored_.empty())
      co_return;
    const counts batch = unstored_;
    auto transaction = co_await db_->begin();
    for (const auto& [name, count] : batch)
      co_await transaction.execute("INSERT INTO greetings VALUES (?, ?) ON CONFLICT (name) "
                                   "DO UPDATE SET count = greetings.count + excluded.count",
                                   name, count);
    co_await transaction.commit();
    for (const auto& [name, count] : batch)
      unstored_[name] -= count;
    std::erase_if(unstored_, [](const auto& each) { return each.second == 0; });
  }

  troupe::handle<troupe::sql> db_;
  counts unstored_;
};

} // namespace

int main(int argc, char** argv) {
  return troupe::app{}.use<troupe::sqlite>().use<troupe::nacos>().add<demo>("demo").main(argc,
                                                                                         argv);
}
