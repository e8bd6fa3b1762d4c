#include "troupe/node/node.hpp"

namespace troupe {
namespace {

class node final : public service<> {
public:
  node(node_options options, std::shared_ptr<app_context> app)
      : options_(std::move(options)), app_(std::move(app)) {}

  void routes(http::router& http) override {
    http.use("/v1", [this](http::request& req) { check_access(options_, req); });
    http.get("/v1/units", [this] { return app_->board.units(); });
    http.get("/v1/components", [this] { return app_->board.components(); });
  }

private:
  node_options options_;
  std::shared_ptr<app_context> app_;
};

} // namespace

unit_spec node_spec(const node_options& options, std::shared_ptr<app_context> app) {
  unit_spec spec;
  spec.name = unit_spec::node_name;
  spec.kind = unit_kind::node;
  spec.type = std::make_shared<unit_type>(unit_type::of<node>(options, std::move(app)));
  if (options.listen)
    spec.http = http::endpoint{.listen = *options.listen, .tls = {}, .limits = {}};
  return spec;
}

} // namespace troupe
