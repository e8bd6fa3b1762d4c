#include "support/checks.hpp"
#include <troupe/core/thread_platform.hpp>
#include <troupe/observe/log_format.hpp>
#include <troupe/observe/log_queue.hpp>
#include <troupe/observe/logger.hpp>

namespace troupe::test {
namespace {

const log_record sample{.time = wall_time{1500ms},
                        .level = log_level::warn,
                        .unit = "web",
                        .instance = 1,
                        .request_id = "r1",
                        .trace_id = "",
                        .message = "two\nlines \x1b[31m",
                        .fields = {{"count", 3}, {"level", "a b"}, {"key", secret{"hunter2"}}}};

TEST_SUITE_BEGIN("log");

TEST_CASE("a record is one line in either format, whatever it holds") {
  std::string line;
  write_json_line(line, sample);
  CHECK(
      line ==
      R"({"time":"1970-01-01T00:00:01.500000Z","level":"warn","unit":"web","instance":1,"request_id":"r1",)"
      R"("count":3,"field_level":"a b","key":"***","message":"two\nlines \u001b[31m"})"
      "\n");
  line.clear();
  write_text_line(line, sample, false);
  CHECK(
      line ==
      R"(1970-01-01T00:00:01.500Z warn  web#1: two\nlines \x1b[31m count=3 level="a b" key=*** request_id=r1)"
      "\n");
}

TEST_CASE("a stalled reader stalls nobody, and hears how many lines it has missed") {
  const auto host = std::make_shared<thread_platform>();
  std::atomic<bool> reading = false;
  std::uint64_t delivered = 0;
  std::uint64_t reported = 0;
  const auto queue = std::make_shared<log_queue>(host, [&](const log_record& record) {
    reading.wait(false);
    if (record.fields.empty())
      ++delivered;
    else
      reported += std::get<std::uint64_t>(record.fields.back().value);
  });
  for (int i = 0; i < 400; ++i)
    logger{queue}.info("{}", std::string(64 << 10, 'x'));
  CHECK_FALSE(queue->close(1ms));
  reading = true;
  reading.notify_all();
  REQUIRE(host->join(1min));
  CHECK(reported > 0);
  CHECK(reported == queue->dropped());
  CHECK(delivered + reported == 400);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
