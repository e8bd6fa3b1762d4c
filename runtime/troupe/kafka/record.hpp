#pragma once

#include "troupe/core/time.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace troupe {

struct kafka_record {
  std::string topic;
  /// Records with one key go to one partition, the same that Java's client would choose.
  std::optional<std::string> key = {};
  /// Without one, it is a tombstone.
  std::optional<std::string> value = {};
  std::vector<std::pair<std::string, std::string>> headers = {};

  // -- set in a record that is consumed ---------------------------------------------------------

  std::int32_t partition = -1;
  std::int64_t offset = -1;
  timestamp time = {};
};

/// Where a record has been stored.
struct kafka_position {
  std::int32_t partition = -1;
  std::int64_t offset = -1;
};

struct kafka_consumer_options {
  std::string group;
  std::vector<std::string> topics;
  /// Gets a record whose handler has failed `attempts` times. Without one, it is tried for ever.
  std::string dead_letter = {};
  int attempts = 3;
  /// How long a running handler has to finish when its partition is taken away or the consumer is
  /// cancelled. Then it is cancelled, and its record will come again.
  duration drain = std::chrono::seconds{5};
};

} // namespace troupe
