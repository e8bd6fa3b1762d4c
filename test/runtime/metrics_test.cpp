#include "support/raw_client.hpp"

#include <caf/send.hpp>

namespace troupe::test {
namespace {

const std::string with_node = "node.listen = '127.0.0.1:0'\n";

std::string scrape(scripted_stage& stage) {
  raw_client client{stage, "node"};
  auto text = client.get("/metrics").take();
  for (std::string more = " "; !more.empty(); text += more) {
    stage.clock->settle();
    more = client.take();
  }
  return text;
}

TEST_SUITE_BEGIN("metrics");

TEST_CASE("counts add up over instances and restarts, while each instance has its own gauges") {
  scripted_stage stage;
  stage.add("w", on_start([](env& env) {
              env.counter("starts", "Starts.", {{"b", "2"}, {"a", "1"}}).add();
              env.counter("starts_total", "Starts.", {{"a", "1"}, {"b", "2"}}).add(0.5);
              env.gauge("level", "A level.").add(7);
              env.histogram("size_bytes", "Sizes.", {}, std::array{1.0, 10.0}).observe(10);
            }));
  stage.start(with_node + "[workers.w]\ninstances = 2");
  caf::anon_send_exit(stage.app.actor_of("w", 1), caf::exit_reason::kill);
  stage.advance(1s);
  const auto text = scrape(stage);
  CHECK_HAS(text, "starts_total{unit=\"w\",a=\"1\",b=\"2\"} 4.5\n");
  CHECK_HAS(text, "level{unit=\"w\",index=\"0\"} 7\nlevel{unit=\"w\",index=\"1\"} 7\n");
  CHECK_HAS(text,
            "size_bytes_bucket{unit=\"w\",le=\"1\"} 0\nsize_bytes_bucket{unit=\"w\",le=\"10\"} 3\n"
            "size_bytes_bucket{unit=\"w\",le=\"+Inf\"} 3\nsize_bytes_sum{unit=\"w\"} 30\n");
  CHECK_HAS(text, "troupe_unit_restarts_total{unit=\"w\",kind=\"worker\"} 1\n");
  stage.app.uninstall("w");
  CHECK(!scrape(stage).contains("unit=\"w\""));
}

TEST_CASE("a metric that would spoil the scrape is refused, saying why") {
  scripted_stage stage;
  stage.add("w", on_start([](env& env) {
              env.gauge("taken", "");
              CHECK_HAS(thrown_by([&] { env.histogram("taken", ""); }), "exists already");
              CHECK_HAS(thrown_by([&] { env.counter("a-b", ""); }), "is no name for a metric");
              CHECK_HAS(thrown_by([&] { env.counter("troupe_x", ""); }), "built-in");
              CHECK_HAS(thrown_by([&] { env.gauge("x_count", ""); }), "parts of a histogram");
              CHECK_HAS(thrown_by([&] { env.gauge("x", "", {{"unit", "y"}}); }), "is taken");
              CHECK_HAS(thrown_by([&] { env.histogram("x", "", {}, std::array{2.0, 1.0}); }),
                        "ascending");
              CHECK_HAS(thrown_by([&] { env.counter("x", "").add(-1); }), "only go up");
            }));
  stage.start("[workers.w]");
  CHECK(stage.started.value());
}

TEST_CASE("label values without end are counted in one series") {
  scripted_stage stage;
  stage.add("w", on_start([](env& env) {
              for (int i = 0; i < 2500; ++i)
                env.counter("hits", "Hits.", {{"id", std::to_string(i)}}).add();
            }));
  stage.start(with_node + "[workers.w]");
  CHECK_HAS(scrape(stage), "hits_total{unit=\"w\",overflow=\"true\"} 500\n");
  CHECK(stage.logged("overflow").size() == 1);
}

TEST_CASE("requests are timed by route, and queues and faults show") {
  scripted_stage stage;
  stage.add("web", {.routes = [](env& env, http::router& http) {
              http.get("/sleep/{span}", [&env](http::request& req) {
                env.job([] { return sleep(1min); });
                env.job([] { throw std::runtime_error{"no luck"}; });
                return sleep(req.param<duration>("span"));
              });
            }});
  stage.start(with_node + "[services.web]\nhttp = ':0'");
  raw_client quick{stage, "web"};
  raw_client slow{stage, "web"};
  quick.get("/sleep/300ms");
  slow.get("/sleep/1h");
  stage.advance(1s);
  auto text = scrape(stage);
  const std::string route = R"({unit="web",method="GET",route="/sleep/{span}")";
  CHECK_HAS(text, "seconds_bucket" + route + ",le=\"0.25\"} 0\n");
  CHECK_HAS(text, "seconds_bucket" + route + ",le=\"0.5\"} 1\n");
  CHECK_HAS(text, "troupe_http_requests_in_flight{unit=\"web\"} 1\n");
  CHECK_HAS(text, "troupe_http_connections{unit=\"web\"} 2\n");
  CHECK_HAS(text, "troupe_unit_jobs{unit=\"web\"} 2\n");
  CHECK_HAS(text, "troupe_unit_faults_total{unit=\"web\"} 2\n");
  stage.advance(1min);
  text = scrape(stage);
  CHECK_HAS(text, "requests_total" + route + ",status=\"204\"} 1\n");
  CHECK_HAS(text, "requests_total" + route + ",status=\"504\"} 1\n");
  CHECK_HAS(text, "troupe_unit_jobs{unit=\"web\"} 0\n");
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
