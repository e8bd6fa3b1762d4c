#pragma once

#include "troupe/core/task_group.hpp"
#include "troupe/kafka/partition_reader.hpp"

namespace troupe::kafka_driver {

/// A member of a consumer group, with a reader for each partition that it is given.
///
/// A reader stores an offset when its handler has finished. The library commits what is stored
/// every second, and before it gives a partition up, which it may do only once that reader has
/// ended.
class consumer {
public:
  /// `owner` is the task that awaits `run`.
  consumer(std::shared_ptr<producer> shared, kafka_consumer_options options, record_handler handler,
           fiber_ptr owner);

  /// Throws `cancelled`, or why it cannot go on; either way after it has committed and left.
  task<> run();

private:
  struct assignment {
    std::unique_ptr<partition_reader> reader;
    fiber_ptr running;
  };
  using partition_key = std::pair<std::string, std::int32_t>;

  void join();
  task<> serve(bool closing, time_point deadline);
  task<> rebalance(rd_kafka_event_t& event, bool closing);
  void start_reader(const rd_kafka_topic_partition_t& which);
  task<> end_readers(std::vector<partition_key> keys);
  void on_committed(rd_kafka_event_t& event);
  task<> leave();
  const logger& log() const noexcept { return shared_.producer->meter().log(); }

  consumption shared_;
  fiber_ptr owner_;
  std::shared_ptr<client> client_;
  std::optional<event_queue> events_;
  std::map<partition_key, assignment> assigned_;
  std::optional<task_group> readers_;
  std::exception_ptr failure_;
  std::string last_complaint_;
};

} // namespace troupe::kafka_driver
