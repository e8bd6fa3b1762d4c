#include "troupe/node/event_stream.hpp"

#include "troupe/core/loop.hpp"
#include "troupe/core/on_exit.hpp"
#include "troupe/core/text.hpp"

#include <fmt/format.h>

namespace troupe {
namespace {

/// Only a write shows that a subscriber has gone.
constexpr duration heartbeat = std::chrono::seconds{2};
constexpr std::size_t piece_size = 16 * std::size_t{1024};

} // namespace

task<> event_stream::serve(http::request& req) {
  if (subscribers_ >= max_subscribers) {
    req.reply().fail(overloaded("overloaded: too many subscribers"));
    co_return;
  }
  ++subscribers_;
  const on_exit leave{[this] { --subscribers_; }};

  const bool with_steps = req.query<bool>("steps").value_or(false);
  const auto seen = parse_number<std::uint64_t>(req.header("Last-Event-ID").value_or(""));
  auto next = seen && events_.has_given_out(*seen) ? *seen + 1 : events_.first();
  req.reply().header("Cache-Control", "no-store");
  const auto body = req.stream("text/event-stream");
  for (;;) {
    const auto has_news = [&] { return next < events_.end() || events_.is_ending(); };
    if (!co_await events_.changed.until(has_news, loop::here().now() + heartbeat))
      co_await body.write(":\n\n");
    else if (next < events_.end())
      co_await body.write(read_from(next, with_steps));
    else
      co_return;
  }
}

std::string event_stream::read_from(std::uint64_t& next, bool with_steps) const {
  std::string piece;
  if (next < events_.first())
    piece = fmt::format("event: gap\ndata: {{\"missed\":{}}}\n\n", events_.first() - next);
  for (next = std::max(next, events_.first()); next < events_.end() && piece.size() < piece_size;
       ++next) {
    const auto& event = events_[next];
    const bool is_step = std::holds_alternative<stop_step>(event);
    if (is_step && !with_steps)
      continue;
    piece += fmt::format("{}id: {}\ndata: ", is_step ? "event: step\n" : "", next);
    std::visit([&](const auto& each) { json::write(piece, each); }, event);
    piece += "\n\n";
  }
  return piece;
}

} // namespace troupe
