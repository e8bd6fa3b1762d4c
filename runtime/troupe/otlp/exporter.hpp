#pragma once

#include "troupe/core/condition.hpp"
#include "troupe/core/fiber.hpp"
#include "troupe/core/throttle.hpp"
#include "troupe/core/timer.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/observe/logger.hpp"
#include "troupe/observe/tracer.hpp"

#include <map>

namespace troupe::otlp {

/// The `[trace]` table.
struct options {
  /// The collector. It may hold a password.
  std::optional<secret> otlp;
  double sample = 1;
  std::map<std::string, secret> headers;
  std::filesystem::path ca_file;

  void read(const codec::reader& in);
};
BOOST_DESCRIBE_STRUCT(options, (), (otlp, sample, headers, ca_file))

/// Sends spans to an OTLP/HTTP collector, every second and whenever a batch is full. It does that
/// on a loop of its own, so a collector that is slow or away costs spans and nothing else.
class exporter : public std::enable_shared_from_this<exporter> {
public:
  /// `settings` must name a collector. Any thread may call it, and `finish`.
  static std::shared_ptr<exporter> start(loop& home, std::shared_ptr<platform> host,
                                         options settings, logger log);

  exporter(loop& home, options settings, logger log);

  const std::shared_ptr<tracer>& spans() const noexcept { return spans_; }

  /// Sends what is left, and calls `done` on its loop by `deadline`.
  void finish(time_point deadline, callback done);

private:
  task<> run();
  task<> deliver(http::client& client, const std::string& body);
  void lose(std::size_t count, std::string_view cause);
  void warn(std::string_view problem);

  loop& home_;
  options options_;
  logger log_;
  std::shared_ptr<tracer> spans_;
  condition changed_;
  fiber_ptr running_;
  callback on_finished_;
  std::unique_ptr<timer> cut_off_;
  std::size_t in_flight_ = 0;
  throttle warnings_{std::chrono::seconds{30}};
};

} // namespace troupe::otlp
