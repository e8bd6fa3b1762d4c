#include "troupe/otlp/exporter.hpp"

#include "troupe/core/backoff.hpp"
#include "troupe/core/text.hpp"
#include "troupe/http/header_rules.hpp"
#include "troupe/otlp/encoding.hpp"

namespace troupe::otlp {
namespace {

using namespace std::chrono_literals;

constexpr duration period = 1s;
/// A batch that is older is not worth the newer ones that it holds up.
constexpr duration retry_for = 1min;
constexpr std::string_view path = "/v1/traces";

bool is_passing(int status) {
  return status == 429 || status == 502 || status == 503 || status == 504;
}

} // namespace

void options::read(const codec::reader& in) {
  codec::decode_struct(in, *this);
  if (sample < 0 || sample > 1)
    in["sample"].fail("must be from 0 to 1");
  for (const auto& [name, value] : headers) {
    try {
      http::check_request_header(name, value.reveal());
    } catch (const std::exception& failure) {
      if (in.wants_faults())
        in["headers"][name].fail(fmt::format("is of no use: {}", failure.what()));
    }
  }
  // As from "${COLLECTOR:-}".
  if (otlp && trim(otlp->reveal()).empty())
    otlp.reset();
  if (!otlp)
    return;
  std::string url{trim(otlp->reveal())};
  url.erase(url.find_last_not_of('/') + 1);
  otlp = secret{url.ends_with(path) ? url : url.append(path)};
  try {
    http::server_of(otlp->reveal());
  } catch (const std::exception& failure) {
    in["otlp"].fail(fmt::format("is of no use: {}", failure.what()));
  }
}

exporter::exporter(loop& home, options settings, logger log)
    : home_(home), options_(std::move(settings)), log_(std::move(log)) {}

std::shared_ptr<exporter> exporter::start(loop& home, std::shared_ptr<platform> host,
                                          options settings, logger log) {
  const auto made = std::make_shared<exporter>(home, std::move(settings), std::move(log));
  const auto wake = [weak = made->weak_from_this(), home = home.shared_from_this()] {
    home->post([weak] {
      if (const auto self = weak.lock())
        self->changed_.notify();
    });
  };
  made->spans_ = std::make_shared<tracer>(std::move(host), made->options_.sample, wake);
  home.post([made] {
    made->running_ =
        new fiber{made->log_.make_scope(made->home_, "the app"), "the export of traces"};
    made->running_->start(
        [self = made.get()] { return self->run(); },
        [made](const std::exception_ptr& failure) {
          if (const auto left = made->in_flight_ + made->spans_->waiting(); left > 0)
            made->lose(left, !failure || is_cancellation(failure) ? "its time at the shutdown is up"
                                                                  : to_error(failure).message());
          made->cut_off_.reset();
          made->running_.reset();
          if (made->on_finished_)
            std::exchange(made->on_finished_, {})();
        });
  });
  return made;
}

void exporter::finish(time_point deadline, callback done) {
  home_.post([self = shared_from_this(), deadline, done = std::move(done)]() mutable {
    if (!self->running_) {
      done();
      return;
    }
    self->on_finished_ = std::move(done);
    self->cut_off_ =
        std::make_unique<timer>(self->home_, [running = self->running_] { running->cancel(); });
    self->cut_off_->set(deadline);
    self->changed_.notify();
  });
}

task<> exporter::run() {
  http::client client{{.ca_file = options_.ca_file}};
  while (!on_finished_ || spans_->waiting() > 0) {
    if (!on_finished_ && spans_->waiting() < tracer::batch_size)
      co_await changed_.wait(home_.now() + period);
    const auto batch = spans_->take();
    in_flight_ = batch.size();
    if (!batch.empty())
      co_await deliver(client, encode(batch));
    in_flight_ = 0;
  }
}

task<> exporter::deliver(http::client& client, const std::string& body) {
  http::client_request request{
      "POST", options_.otlp.value().reveal(), {{"Content-Type", "application/json"}}, body};
  for (const auto& [name, value] : options_.headers)
    request.headers.emplace_back(name, value.reveal());
  const auto give_up = home_.now() + retry_for;
  for (backoff delays;;) {
    std::string problem;
    bool again = true;
    auto delay = delays.failed(home_);
    try {
      const auto reply = co_await client.send(request);
      if (reply.ok())
        break;
      problem = fmt::format("the collector answered with status {}", reply.status);
      again = is_passing(reply.status);
      const auto asked = parse_number<std::uint16_t>(reply.header("Retry-After").value_or(""));
      delay = std::max<duration>(delay, std::chrono::seconds{asked.value_or(0)});
    } catch (const std::exception& failure) {
      problem = failure.what();
      // A collector that is not there at the shutdown is not waited for.
      again = !on_finished_;
    }
    if (!again || home_.now() + delay > give_up) {
      lose(in_flight_, problem);
      co_return;
    }
    warn(problem);
    co_await changed_.until(
        [this, finishing = static_cast<bool>(on_finished_)] { return on_finished_ && !finishing; },
        home_.now() + delay);
  }
}

void exporter::lose(std::size_t count, std::string_view cause) {
  spans_->count_dropped(count);
  warn(cause);
}

void exporter::warn(std::string_view problem) {
  if (warnings_.admits(home_.now()))
    log_.warn({{"event", "trace_export"}}, "cannot export traces: {}", problem);
}

} // namespace troupe::otlp
