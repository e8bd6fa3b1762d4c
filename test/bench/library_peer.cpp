// `library_peer WORK SECONDS WHERE`: the work of callers.cpp, as a plain loop over a C library.
// Prints its calls a second.

#include <fmt/format.h>

#include <libmemcached/memcached.h>
#include <librdkafka/rdkafka.h>
#include <mysql.h>
#include <sqlite3.h>

#include <chrono>
#include <random>

namespace {

using std::chrono::steady_clock;

constexpr std::string_view point_select = "SELECT abalance FROM pgbench_accounts WHERE aid = ?";

void require(bool holds, const char* what) {
  if (!holds)
    throw std::runtime_error{what};
}

int any_row() {
  static std::minstd_rand source;
  return static_cast<int>(source() % 100'000) + 1;
}

/// `work` returns how many calls it has finished.
template <class Work>
double rate_of(int seconds, Work work) {
  work();
  const auto began = steady_clock::now();
  double calls = 0;
  while (steady_clock::now() - began < std::chrono::seconds{seconds})
    calls += work();
  return calls / std::chrono::duration<double>{steady_clock::now() - began}.count();
}

double mysql_rate(int seconds, const char* port) {
  auto* session = mysql_real_connect(mysql_init(nullptr), "127.0.0.1", "troupe", "", "test",
                                     static_cast<unsigned>(std::stoi(port)), nullptr, 0);
  require(session != nullptr, "connect");
  auto* statement = mysql_stmt_init(session);
  int number = 0;
  MYSQL_BIND binding{};
  binding.buffer_type = MYSQL_TYPE_LONG;
  binding.buffer = &number;
  require(mysql_stmt_prepare(statement, point_select.data(), point_select.size()) == 0 &&
              mysql_stmt_bind_param(statement, &binding) == 0 &&
              mysql_stmt_bind_result(statement, &binding) == 0,
          "prepare");
  return rate_of(seconds, [&] {
    number = any_row();
    require(mysql_stmt_execute(statement) == 0 && mysql_stmt_store_result(statement) == 0 &&
                mysql_stmt_fetch(statement) == 0,
            "select");
    return 1;
  });
}

double sqlite_rate(int seconds, const char* path) {
  sqlite3* database = nullptr;
  sqlite3_stmt* statement = nullptr;
  require(sqlite3_open(path, &database) == SQLITE_OK &&
              sqlite3_prepare_v2(database, point_select.data(), -1, &statement, nullptr) ==
                  SQLITE_OK,
          "prepare");
  return rate_of(seconds, [&] {
    sqlite3_bind_int(statement, 1, any_row());
    require(sqlite3_step(statement) == SQLITE_ROW, "select");
    sqlite3_reset(statement);
    return 1;
  });
}

double memcache_rate(int seconds, const char* port) {
  auto* client = memcached_create(nullptr);
  memcached_server_add(client, "127.0.0.1", static_cast<in_port_t>(std::stoi(port)));
  return rate_of(seconds, [&] {
    auto* value = memcached_get(client, "key", 3, nullptr, nullptr, nullptr);
    require(value != nullptr, "get");
    std::free(value);
    return 1;
  });
}

/// It keeps 64 records on their way, with the driver's settings.
double kafka_rate(int seconds, const char* servers) {
  auto* config = rd_kafka_conf_new();
  for (const auto& [name, value] : {std::pair{"bootstrap.servers", servers},
                                    {"enable.idempotence", "true"},
                                    {"socket.nagle.disable", "true"},
                                    {"linger.ms", "0"}})
    rd_kafka_conf_set(config, name, value, nullptr, 0);
  static int delivered = 64;
  rd_kafka_conf_set_dr_msg_cb(config, [](rd_kafka_t*, const rd_kafka_message_t* report, void*) {
    require(report->err == RD_KAFKA_RESP_ERR_NO_ERROR, "deliver");
    ++delivered;
  });
  auto* client = rd_kafka_new(RD_KAFKA_PRODUCER, config, nullptr, 0);
  auto* topic = rd_kafka_topic_new(client, "bench", nullptr);
  std::string value(100, 'x');
  return rate_of(seconds, [&] {
    for (; delivered > 0; --delivered)
      require(rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.data(),
                               value.size(), "key", 3, nullptr) == 0,
              "produce");
    while (delivered == 0) // NOLINT(bugprone-infinite-loop): the callback counts
      rd_kafka_poll(client, 1000);
    return delivered;
  });
}

} // namespace

int main(int argc, char** argv) {
  require(argc == 4, "usage: library_peer WORK SECONDS WHERE");
  const std::string_view work = argv[1];
  const auto rate = work == "mysql"      ? mysql_rate
                    : work == "sqlite"   ? sqlite_rate
                    : work == "memcache" ? memcache_rate
                                         : kafka_rate;
  fmt::print("{}\n", rate(std::stoi(argv[2]), argv[3]));
}
