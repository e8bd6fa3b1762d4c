#include "support/checks.hpp"
#include <troupe/core/loop.hpp>
#include <troupe/core/simulation.hpp>
#include <troupe/observe/tracer.hpp>

namespace troupe::test {
namespace {

const std::string ids = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-";

/// Begins and ends `count` new traces on a loop.
std::shared_ptr<tracer> after_traces(double sample, std::size_t count) {
  const auto clock = std::make_shared<simulation>();
  const span_source source{std::make_shared<tracer>(clock, sample, [] {}), "test"};
  loop::start(*clock, "test", {})->post([&] {
    trace_context none;
    none.source = &source;
    for (std::size_t i = 0; i < count; ++i)
      span{none, "root"}.end();
  });
  clock->settle();
  return source.sink;
}

TEST_SUITE_BEGIN("traces");

TEST_CASE("a traceparent is read as W3C Trace Context says") {
  CHECK(trace_context::parse("00" + ids + "01").value().traceparent() == "00" + ids + "01");
  CHECK(trace_context::parse("07" + ids + "08-later").value().traceparent() == "00" + ids + "00");
  for (const auto& bad :
       words{"", "00" + ids + "1", "00" + ids + "01-more", "ff" + ids + "01", "07" + ids + "01x",
             "00" + ids + "0A", "00-00000000000000000000000000000000-b7ad6b7169203331-01",
             "00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01"})
    CHECK_FALSE(trace_context::parse(bad));
}

TEST_CASE("new traces are sampled at the rate that is set") {
  CHECK(after_traces(0, 1000)->waiting() == 0);
  CHECK(after_traces(1, 1000)->waiting() == 1000);
  CHECK(after_traces(0.1, 10'000)->waiting() == doctest::Approx(1000).epsilon(0.1));
}

TEST_CASE("spans past the bound are dropped and counted") {
  const auto spans = after_traces(1, tracer::max_waiting_spans + 5);
  CHECK(spans->dropped() == 5);
  CHECK(spans->take().size() == tracer::batch_size);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
