#include "troupe/node/node.hpp"

#include "troupe/core/handoff.hpp"
#include "troupe/core/text.hpp"
#include "troupe/node/event_stream.hpp"
#include "troupe/node/exposition.hpp"
#include "troupe/node/page.hpp"

namespace troupe {
namespace {

/// Calls `request` with a completion, and awaits that.
task<result<>> outcome_of(unique_function<void(completion)> request) {
  const handoff<result<>> outcome;
  request([outcome](const result<>& given) { outcome.give(given); });
  co_return (co_await outcome.take()).value();
}

class node final : public service<> {
public:
  node(node_options options, std::shared_ptr<app_context> app,
       std::shared_ptr<const unit_type_map> types, node_controls* controls)
      : options_(std::move(options)), app_(std::move(app)), types_(std::move(types)),
        controls_(*controls) {}

  void routes(http::router& http) override {
    add_page(http);
    http.get("/metrics", [this](http::request& req) { return metrics(req); });
    http.use("/v1", [this](http::request& req) { check_access(options_, req); });
    http.get("/v1/units", [this] { return app_->board.units(); });
    http.get("/v1/components", [this] { return app_->board.components(); });
    http.get("/v1/cluster", [this] { return app_->cluster->nodes(); });
    http.get("/v1/events", [this](http::request& req) { return events_.serve(req); });
    http.put("/v1/units/{name}", [this](http::request& req) { return install(req); });
    http.del("/v1/units/{name}", [this](http::request& req) { return uninstall(req); });
    http.post("/v1/shutdown", [this](http::request& req) { return shut_down(req); });
  }

private:
  void metrics(http::request& req) const {
    req.reply().header("Content-Type", metric_writer::content_type).text(expose_metrics(*app_));
  }

  task<result<confirmation>> install(http::request& req) {
    const std::string name{req.param("name")};
    req.allow(duration::max()); // The unit's own time limits apply.
    unit_spec_ptr spec;
    // Reading settings runs users' code, which this loop must not.
    if (!trim(req.body()).empty())
      spec = co_await env().offload([name, table = config::json(std::string{req.body()}),
                                     types = types_] { return read_unit(name, table, *types); });
    co_return confirmed(co_await outcome_of([&](completion done) {
                          controls_.install(name, spec, std::move(done));
                        }),
                        name + " is ready");
  }

  task<result<confirmation>> uninstall(http::request& req) {
    const std::string name{req.param("name")};
    req.allow(duration::max());
    co_return confirmed(
        co_await outcome_of([&](completion done) { controls_.uninstall(name, std::move(done)); }),
        name + " has stopped");
  }

  confirmation shut_down(http::request& req) {
    controls_.stop("asked through the node",
                   req.query<bool>("notice").value_or(false) ? notice::give : notice::skip);
    req.reply().status(202);
    return {"shutting down"};
  }

  static result<confirmation> confirmed(const result<>& outcome, std::string message) {
    if (!outcome)
      return outcome.error();
    return confirmation{std::move(message)};
  }

  node_options options_;
  std::shared_ptr<app_context> app_;
  std::shared_ptr<const unit_type_map> types_;
  node_controls& controls_;
  event_stream events_{app_->history};
};

} // namespace

unit_spec node_spec(const node_options& options, std::shared_ptr<app_context> app,
                    unit_type_map types, node_controls& controls) {
  unit_spec spec;
  spec.name = unit_spec::node_name;
  spec.kind = unit_kind::node;
  spec.type = std::make_shared<unit_type>(unit_type::of<node>(
      options, std::move(app), std::make_shared<const unit_type_map>(std::move(types)), &controls));
  if (options.listen)
    spec.http = http::endpoint{.listen = *options.listen,
                               .tls = {},
                               .limits = {},
                               .inherited = options.inherited,
                               .may_use_reserve = true};
  return spec;
}

} // namespace troupe
