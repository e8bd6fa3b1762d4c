#pragma once

#include "troupe/backend/connection.hpp"
#include "troupe/postgres/login.hpp"
#include "troupe/postgres/values.hpp"
#include "troupe/sql/statement_call.hpp"

#include <unordered_map>

namespace troupe::postgres_driver {

/// What the connections of one component share.
struct database {
  explicit database(const component_config& config) : access(config) {}

  login access;
  /// Rises when tables may have changed, so that every connection prepares its statements again.
  std::atomic<std::uint64_t> schema = 0;
};

/// A session in libpq's pipeline mode. Each call ends in a sync, so it is a transaction of its own.
///
/// A call that waits behind another cannot be taken back. So calls are put only behind a SELECT
/// that was quick the last time.
class connection final : public backend::connection {
public:
  explicit connection(std::shared_ptr<database> shared) : shared_(std::move(shared)) {}

  task<> open(time_point deadline) override;

private:
  struct prepared {
    std::string name;
    std::vector<Oid> types;
    bool is_quick = false;
  };

  /// What is on its way, up to one sync.
  struct flight {
    enum class kind : std::uint8_t { prepare, execute, control };

    kind sent;
    std::shared_ptr<prepared> statement = {};
    /// The first error, or else the last result.
    result_ptr result = {};
    /// Why the call was not sent.
    std::exception_ptr refusal = {};
  };

  int socket() const noexcept override { return PQsocket(session_.get()); }
  void encode(backend::call& request) override;
  void encode_ping() override;
  void transmit() override;
  void on_ready(io_events ready) override;
  bool takes_more() const noexcept override;
  bool is_reusable() const noexcept override;

  void prepare(const statement_call& request);
  void execute(const statement_call& request, std::shared_ptr<prepared> statement);
  void send_text(const char* text);
  void sync(flight sent);
  void take(result_ptr result);
  void land(flight landed);
  void deliver(const flight& landed, statement_call* request);
  void check(int status) const;

  std::shared_ptr<database> shared_;
  session_ptr session_;
  std::deque<flight> flights_;
  std::unordered_map<std::string, std::shared_ptr<prepared>> prepared_;
  arguments arguments_;
  std::uint64_t names_ = 0;
  std::size_t on_server_ = 0;
  time_point expiry_;
  std::uint64_t schema_ = 0;
  /// When the server can have begun on the first flight.
  time_point head_since_;
  /// The least time that a flight has taken alone, which stands for the round trip.
  duration round_trip_ = std::chrono::seconds{1};
  bool corked_ = false;
  bool read_only_ = false;
};

} // namespace troupe::postgres_driver
