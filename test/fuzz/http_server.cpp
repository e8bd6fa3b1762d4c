#include "targets.hpp"
#include <troupe/core/simulation.hpp>
#include <troupe/core/text.hpp>
#include <troupe/http/router.hpp>
#include <troupe/http/server.hpp>
#include <troupe/observe/log_queue.hpp>

namespace troupe::fuzz {
namespace {

struct always_ready final : http::probes {
  std::optional<std::string> unready() const override { return std::nullopt; }
};

struct order {
  std::string item;
  std::vector<double> amounts;
};
BOOST_DESCRIBE_STRUCT(order, (), (item, amounts))

std::string describe(http::request& req) {
  auto text = fmt::format("{} {:?} {:?}", req.method(), req.path(), req.body());
  for (const auto& [name, value] : req.query())
    text += fmt::format(" {:?}={:?}", name, value);
  return text;
}

void add_routes(http::router& routes, std::string_view pattern) {
  routes.use("/admin", [](http::request&) { throw forbidden("no entry"); });
  routes.get("/admin/{rest...}", [] { throw std::logic_error{"the middleware was passed by"}; });
  routes.get("/a/{name}", describe).post("/a/{name}/b", describe).put("/f/{rest...}", describe);
  routes.post("/json", [](const order& sent) { return sent; });
  routes.get("/n/{count}", [](http::request& req) -> task<std::string> {
    co_return fmt::format("{} {}", req.param<std::int16_t>("count"),
                          req.query<duration>("span").value_or(duration{}).count());
  });
  try {
    routes.del(pattern, describe);
  } catch (const std::invalid_argument&) { // NOLINT(bugprone-empty-catch): most are no patterns
  }
}

/// What a real server sends back, when it reads `requests` in pieces of that size.
std::string replies_to(std::string_view pattern, std::string_view requests, std::size_t piece) {
  const auto line = std::make_shared<net::pipe>();
  for (std::size_t at = 0; at < requests.size(); at += piece)
    line->requests.emplace_back(requests.substr(at, piece));

  const auto clock = std::make_shared<simulation>();
  bool has_fault = false;
  const logger log{std::make_shared<log_queue>(clock, [&](const auto&) { has_fault = true; })};
  const auto home = loop::start(*clock, "fuzz", [&](const auto&) { has_fault = true; });
  const auto serve = [&]() -> task<> {
    const auto owner = log.make_scope(*home, "fuzz");
    condition changed;
    task_group handlers{owner, changed};
    http::router routes{owner};
    add_routes(routes, pattern);
    metric_registry metrics;
    std::atomic<std::size_t> connections;
    std::atomic<std::size_t> suspended;
    http::endpoint options;
    options.limits.max_body = options.limits.max_headers = {1024};
    const auto port = std::make_shared<net::listener>(net::address{});
    http::server server{*home,
                        options,
                        port,
                        std::make_shared<always_ready>(),
                        {log, metrics, {}, nullptr, connections, suspended},
                        changed};
    server.serve(routes, handlers);
    port->connect(line);
    co_await changed.until([&] { return server.drained(); });
  };
  home->post([&] {
    const fiber_ptr whole{new fiber{log.make_scope(*home, "fuzz"), "the server"}};
    whole->start(serve, [&](const std::exception_ptr& failure) { has_fault |= !!failure; });
  });
  clock->advance(std::chrono::hours{1});
  home->close();
  clock->join({});
  expect(!has_fault, "no handler fails, and nothing is logged");
  expect(line->is_ended, "the connection is closed in the end");
  return line->replies;
}

/// Up to the first reply that ends the connection, since what is wrong with a malformed request may
/// show at different points; and without "100 Continue", which a client that does not wait lacks.
std::string comparable(std::string replies) {
  constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
  for (std::size_t at = 0; (at = replies.find(go_on, at)) != std::string::npos;)
    replies.erase(at, go_on.size());
  if (const auto end = replies.find("\r\nConnection: close\r\n"); end != std::string::npos)
    if (const auto last = replies.rfind("HTTP/1.1 ", end); replies[last + 9] != '2')
      replies.resize(last);
  return replies;
}

} // namespace

/// The first line is a route's pattern, and the rest is what a client sends.
void http_requests(std::string_view input) {
  const auto pattern = take_until(input, '\n');
  const auto whole = replies_to(pattern, input, input.size());
  expect(whole.empty() || whole.starts_with("HTTP/1.1 "), "a reply is HTTP");
  expect(comparable(whole) == comparable(replies_to(pattern, input, input.size() % 13 + 1)),
         "requests mean the same however they are cut");
}

} // namespace troupe::fuzz
