#include "troupe/app/remote.hpp"

#include "troupe/app/status_text.hpp"
#include "troupe/config/document.hpp"
#include "troupe/core/condition.hpp"
#include "troupe/core/run_here.hpp"
#include "troupe/core/text.hpp"
#include "troupe/http_client/client.hpp"
#include "troupe/node/access.hpp"

#include <boost/asio/experimental/awaitable_operators.hpp>
#include <fmt/format.h>

#include <unistd.h>

#include <csignal>

namespace troupe {
namespace {

using namespace std::chrono_literals;

struct event_line {
  std::string time;
  std::string unit;
  std::size_t instance = 0;
  std::string from;
  std::string to;
  std::string reason;
  std::optional<std::uint64_t> missed;
};
BOOST_DESCRIBE_STRUCT(event_line, (), (time, unit, instance, from, to, reason, missed))

/// Throws if nobody reads any more, as after `| head`.
void print(std::string_view lines) {
  if (std::fputs(printable_lines(lines).c_str(), stdout) == EOF || std::fflush(stdout) == EOF)
    throw unavailable("cannot write the output: " + system_message(errno));
}

node_options read_node(const command_line& line) {
  const document parsed{line.source};
  const auto root = parsed.root();
  node_options node;
  if (root.has("node"))
    codec::decode(root["node"], node);
  parsed.throw_faults("node");
  if (!node.listen || node.listen->port == 0)
    throw config_error{line.file +
                       R"( gives no port for the node; set node.listen, as in "127.0.0.1:9090")"};
  if (node.listen->is_wildcard())
    node.listen->host = "127.0.0.1";
  return node;
}

class node_client {
public:
  explicit node_client(node_options node) : node_(std::move(node)) {}

  task<int> status(bool as_json) {
    node_report report;
    report.units = (co_await call("GET", "/v1/units")).json<decltype(report.units)>();
    report.components =
        (co_await call("GET", "/v1/components")).json<decltype(report.components)>();
    const auto probe = co_await call("GET", "/readyz");
    report.ready = probe.ok();
    if (!report.ready)
      report.unready = json::decode<confirmation>(probe.body).message;
    print(as_json ? json::encode(report) : status_text(report));
    co_return report.ready ? 0 : 1;
  }

  task<int> cluster(bool as_json) {
    const auto nodes =
        (co_await call("GET", "/v1/cluster")).json<std::vector<discovery::node_record>>();
    print(as_json ? json::encode(nodes) : cluster_text(nodes));
    co_return 0;
  }

  task<int> events(bool as_json) {
    co_await follow_events([as_json, rest = std::string{}](std::string_view piece) mutable {
      rest += piece;
      for (std::size_t end = 0; (end = rest.find('\n')) != std::string::npos;
           rest.erase(0, end + 1))
        if (constexpr std::string_view field = "data: "; rest.starts_with(field))
          print_event(rest.substr(field.size(), end - field.size()), as_json);
    });
    co_return 0;
  }

  task<int> change(std::string method, std::string path, std::string body = {}) {
    auto request = make(std::move(method), path, duration::max());
    request.body = std::move(body);
    print((co_await client_.send(std::move(request))).json<confirmation>().message);
    co_return 0;
  }

  /// The stream of events ends with the node. It is opened first, since a connection made later
  /// could have a service manager start the process again.
  task<int> stop(bool with_notice) {
    using namespace boost::asio::experimental::awaitable_operators;
    condition streaming;
    const auto order = [&]() -> task<> {
      co_await streaming.wait();
      (co_await call("POST", with_notice ? "/v1/shutdown?notice=true" : "/v1/shutdown")).checked();
      co_await sleep_until(never);
    };
    // Either may fail, and `||` would wait for the other to succeed.
    std::exception_ptr failure;
    const auto settled = [&](task<> work) -> task<> {
      try {
        co_await std::move(work);
      } catch (const error&) {
        failure = std::current_exception();
      }
    };
    co_await (settled(order()) ||
              settled(follow_events([&](std::string_view) { streaming.notify(); })));
    if (failure)
      std::rethrow_exception(failure);
    print("stopped");
    co_return 0;
  }

private:
  task<> follow_events(std::function<void(std::string_view)> on_piece) {
    auto request = make("GET", "/v1/events", duration::max());
    request.on_piece = std::move(on_piece);
    (co_await client_.send(std::move(request))).checked();
  }

  static void print_event(const std::string& data, bool as_json) {
    const auto event = json::decode<event_line>(data);
    if (event.missed)
      fmt::print(stderr, "{} events were missed\n", *event.missed);
    else if (as_json)
      print(data);
    else
      print(fmt::format("{} {}{}: {} -> {}{}{}", event.time, event.unit,
                        event.instance > 0 ? fmt::format("#{}", event.instance) : "", event.from,
                        event.to, event.reason.empty() ? "" : ": ", one_line(event.reason)));
  }

  http::client_request make(std::string method, std::string_view path, duration timeout) const {
    http::client_request request{.method = std::move(method),
                                 .url =
                                     fmt::format("http://{}{}", node_.listen.value().text(), path),
                                 .timeout = timeout,
                                 .max_body = {std::size_t{1} << 30}};
    if (const auto token = trim(node_.token.reveal()); !token.empty())
      request.headers.emplace_back("Authorization", fmt::format("Bearer {}", token));
    return request;
  }

  task<http::client_response> call(std::string method, std::string_view path) {
    return client_.send(make(std::move(method), path, 10s));
  }

  node_options node_;
  // The token must not go through a proxy.
  http::client client_{{.use_proxy = false}};
};

std::string table_of(const command_line& line) {
  config table;
  for (const auto& each : line.arguments) {
    if (!each.contains('='))
      throw config_error{
          fmt::format("install takes KEY=VALUE after the name, as in type={}", each)};
    table.set(each);
  }
  return line.arguments.empty() ? "" : document{table}.to_json();
}

task<int> carry_out(const command_line& line) {
  using enum command_line::verb;
  node_client node{read_node(line)};
  const auto unit = "/v1/units/" + http::escape(line.unit);
  switch (line.action) {
  case status:
    co_return co_await (line.whole_cluster ? node.cluster(line.as_json)
                                           : node.status(line.as_json));
  case events:
    co_return co_await node.events(line.as_json || isatty(STDOUT_FILENO) == 0);
  case install:
    co_return co_await node.change("PUT", unit, table_of(line));
  case uninstall:
    co_return co_await node.change("DELETE", unit);
  default:
    co_return co_await node.stop(line.with_notice);
  }
}

} // namespace

int run_remote(const command_line& line) {
  // It has no config to reload, and goes with its terminal.
  std::signal(SIGHUP, SIG_DFL);
  int code = 0;
  run_here([&]() -> task<> { code = co_await carry_out(line); });
  return code;
}

} // namespace troupe
