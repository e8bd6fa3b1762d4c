#pragma once

#include "troupe/kafka/event_queue.hpp"
#include "troupe/kafka/kafka.hpp"
#include "troupe/kafka/producer.hpp"

namespace troupe::kafka_driver {

/// What the readers of one consumer share.
struct consumption {
  std::shared_ptr<kafka_driver::producer> producer;
  kafka_consumer_options options;
  record_handler handler;
};

/// Hands the records of one partition to the handler. The partition has a queue of its own, so
/// while a record is not done with, the library stops fetching for it and the others carry on.
class partition_reader {
public:
  /// Make it before the partition is assigned.
  partition_reader(const consumption& shared, rd_kafka_t& from,
                   const rd_kafka_topic_partition_t& which);

  /// Returns after `stop`. Throws if the library has passed over a record that it cannot read.
  task<> run();

  /// Lets a running handler finish, and begins no other.
  void stop();

private:
  /// False if it was stopped first.
  task<bool> settle(const kafka_record& record);
  task<> attempt(const kafka_record& record) const;
  task<> bury(kafka_record record, std::string cause) const;
  void on_error(rd_kafka_event_t& event) const;
  const logger& log() const noexcept { return shared_.producer->meter().log(); }

  const consumption& shared_;
  event_queue queue_;
  metric_cell_ptr handled_;
  metric_cell_ptr failed_;
  metric_cell_ptr buried_;
  bool stopping_ = false;
};

} // namespace troupe::kafka_driver
