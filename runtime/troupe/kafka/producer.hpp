#pragma once

#include "troupe/backend/meter.hpp"
#include "troupe/core/handoff.hpp"
#include "troupe/core/result.hpp"
#include "troupe/kafka/cluster.hpp"
#include "troupe/kafka/record.hpp"

#include <mutex>

namespace troupe::kafka_driver {

/// What a record's caller shares with the report of its delivery.
struct delivery {
  handoff<result<kafka_position>> outcome;
  std::shared_ptr<std::atomic<bool>> is_orphan = std::make_shared<std::atomic<bool>>();
};

/// Throws `std::invalid_argument` if no broker would take that name.
void check_topic(std::string_view topic);

/// A component's idempotent producer, which also tells whether the cluster answers. `connect`,
/// `ping` and `close` are for the component's hooks; any loop may call the rest.
class producer {
public:
  explicit producer(const component_config& config);

  task<> connect();
  task<> ping();
  task<> close();
  task<kafka_position> produce(kafka_record record);

  const kafka_driver::cluster& cluster() const noexcept { return cluster_; }
  backend::meter& meter() noexcept { return meter_; }
  const component_outputs& outputs() const noexcept { return *outputs_; }

private:
  std::shared_ptr<client> make_client();
  std::shared_ptr<client> replace_client(std::shared_ptr<client> next);
  void enqueue(const kafka_record& record, const delivery& report);

  /// What the library's threads use. It outlives them.
  struct shared_state;

  kafka_driver::cluster cluster_;
  std::shared_ptr<const component_outputs> outputs_;
  backend::meter meter_;
  std::size_t max_calls_;
  std::shared_ptr<shared_state> state_;
  std::mutex mutex_;
  /// Null unless it is connected, or connecting.
  std::shared_ptr<client> client_;
};

} // namespace troupe::kafka_driver
